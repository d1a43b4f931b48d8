"""Draw a figure, or write its data.

With no -o, list the figures. If PATH is a folder, each figure that matches is written there, with its data.
"""

import argparse
from pathlib import Path

from ..output import emit, writable
from ._parsing import add_run_options, run_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="such as lecture-3a; or a prefix or glob (default: all)")
    parser.add_argument("-o", dest="output", metavar="PATH", help="a .png, .pdf, .svg or .csv file, or a folder")
    parser.add_argument("--format", choices=("png", "pdf", "svg"), help="in a folder (default png)")
    add_run_options(parser, jobs="1", scheduler=False)


def run(options: argparse.Namespace) -> None:
    from theory.core import terminal

    from ..figures._canvas import save
    from ..figures._drawing import SUFFIXES, select
    from ..judging import Lab

    drawings, lab = select(options.name), Lab(**run_options(options))
    if options.output is None:
        emit("\n".join(f"{x.name:<24} {terminal.line(x.caption, 54)}" for x in drawings))
        return

    path = Path(options.output)
    if not options.output or (path.suffix and not path.is_dir() and not options.output.endswith("/")):
        if options.format and path.suffix.lower() != f".{options.format}":
            raise ValueError(f"-o {options.output}: a file's name sets its format, so drop --format {options.format}")
        if len(drawings) > 1:
            raise ValueError(f"-o {options.output}: {len(drawings)} figures match; name one of them, or give a folder")
        targets = [[options.output]]
    else:
        path.mkdir(parents=True, exist_ok=True)
        targets = [[str(path / f"{x.name}.{suffix}") for suffix in (options.format or "png", "csv")] for x in drawings]
    checked = [[writable(name, SUFFIXES) for name in names] for names in targets]
    for drawing, files in zip(drawings, checked, strict=True):
        fig = drawing.render(lab)
        for file in filter(None, files):
            save(fig, file)
