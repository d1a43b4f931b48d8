"""Show a result with its derivation, source and errata."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="a result, such as hebb.epsilon, or a group, such as hebb.nu_max")


def run(options: argparse.Namespace) -> None:
    from theory.core.catalogue import find, select

    try:
        results = [find(options.name)]
    except ValueError as unknown:
        try:
            results = select(f"{options.name}.")
        except ValueError:
            raise unknown from None
    for result in results:
        print(result, end="\n\n")
        if not result.arguments:
            print(f"Value: {result(digits=15)}", end="\n\n")
        if len(results) == 1:
            print("".join(f"{a.name}: {a.allowed}\n" for a in result._arguments))
            print(f"Derivation\n\n{result.derivation}")
