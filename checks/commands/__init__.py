"""The `quenched` command. Each subcommand is a file here with `configure(parser)` and `run(options)`.

Those files import heavy libraries only inside `run`, so that `--help` is instant.
"""

import argparse
import importlib
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from ..output import emit
from ._parsing import near

OK, NOT_PASSED, USAGE = 0, 1, 2
_FAILURES = (ArithmeticError, MemoryError, ChildProcessError, ConnectionError)  # of the work, not the usage


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, allow_abbrev=False)  # a new option must not break a script that abbreviates

    def print_help(self, file: Any = None) -> None:
        emit(self.format_help())

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command; returns 0, or 1 if a claim or a solve failed, or 2 for bad usage."""
    arguments = [*(sys.argv[1:] if argv is None else argv)]  # here `list` is the subcommand
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _one_line_warning
            return _dispatch(arguments)
    except (ValueError, OSError, *_FAILURES) as error:
        print(f"quenched: {' '.join(str(error).split()) or type(error).__name__}", file=sys.stderr)
        return NOT_PASSED if isinstance(error, _FAILURES) or type(error).__name__ == "NoSolution" else USAGE
    except KeyboardInterrupt:
        print("quenched: interrupted", file=sys.stderr)
        return 130


def _dispatch(arguments: list[str]) -> int:
    parser = _Parser(prog="quenched", description="Derive, solve and verify the statistical physics of learning.")
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND")
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    commands = {name: importlib.import_module(f".{name}", __name__) for name in names}
    for name, command in commands.items():
        summary = command.__doc__ or ""
        command.configure(choices.add_parser(name, help=summary.splitlines()[0], description=summary))
    if not arguments or arguments[0] in ("-h", "--help"):
        parser.print_help()
        return OK
    if arguments[0] == "--version":
        from importlib.metadata import version

        emit(f"quenched {version('quenched')}")
        return OK
    name, *rest = arguments
    if name not in commands:
        raise ValueError(f"no command is named {name[:40]}{near(name, names)} (see quenched --help)")
    return int(commands[name].run(choices.choices[name].parse_intermixed_args(rest)) or OK)


def _one_line_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"quenched: warning: {message}", file=sys.stderr)
