"""Print the LaTeX of results."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", help="a name, prefix or glob")
    parser.add_argument("--steps", action="store_true", help="the whole derivation")


def run(options: argparse.Namespace) -> None:
    from theory.core.catalogue import select

    for result in select(options.pattern):
        print(f"% {result.name}\n{result.latex(steps=options.steps, definitions=True)}")
