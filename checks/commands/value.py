"""Print one value, or proved bounds on it."""

import argparse

from ..output import emit
from ._parsing import add_arguments, assignments


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="a result, such as hebb.epsilon, or an alias, such as gibbs")
    add_arguments(parser, "name=value", "such as alpha=2, alpha=1/3 or N=oo")
    parser.add_argument("--digits", metavar="D", help="confirmed significant digits (default 15, if there are so many)")
    parser.add_argument("--prove", action="store_true", help="print proved bounds, and what they prove")


def run(options: argparse.Namespace) -> None:
    from theory.core import find, internals

    given = assignments(options.arguments)
    if "digits" in given:
        raise ValueError("give the digits as --digits D")
    result = find(options.name)
    digits = min(15, internals(result).usual_digits) if options.digits is None else options.digits
    emit(str((result.enclose if options.prove else result)(**given, digits=digits)))
