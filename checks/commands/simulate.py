"""Simulate a learning rule."""

import argparse
import functools
import inspect
import json
from typing import Any

from ._output import as_csv, emit, writable
from ._parsing import add_run_options, assignments, near, run_options, values, whole


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", help="such as hebb")
    help_text = "n=200 alpha=1,2,5; also patterns=binary, and the rule's own options"
    parser.add_argument("arguments", nargs="*", metavar="name=values", help=help_text)
    parser.add_argument("--samples", default="100", metavar="K", help="training sets at each point (default 100)")
    add_run_options(parser, jobs="1")
    parser.add_argument("-o", dest="output", metavar="FILE", help=".csv or .json (default: print a table)")


def run(options: argparse.Namespace) -> None:
    from numerics import rules, simulate
    from numerics._inputs import MAX_SAMPLES

    path = writable(options.output, (".csv", ".json"))
    if options.rule not in dir(rules):
        hint = near(options.rule, dir(rules)) or f"; the rules are {', '.join(dir(rules))}"
        raise ValueError(f"no rule is named {options.rule}{hint}")
    rule, given = getattr(rules, options.rule), assignments(options.arguments)
    own = [p.name for p in inspect.signature(rule).parameters.values() if p.default is not p.empty]
    known = ["n", "alpha", "patterns", *own]
    for name in given:
        if name not in known:
            raise ValueError(f"unknown argument {name}: {options.rule} takes {', '.join(known)}{near(name, known)}")
    if "n" not in given or "alpha" not in given:
        raise ValueError("simulate needs n, an integer from 1, and alpha, a number from 0, as in n=200 alpha=1,2,5")
    outcome = simulate(
        functools.partial(rule, **{name: _option(name, given[name]) for name in own if name in given}),
        n=[_plain(x) for x in values("n", given["n"])],
        alpha=[_plain(x) for x in values("alpha", given["alpha"])],
        patterns=given.get("patterns", "gaussian"),
        samples=whole("samples", options.samples, 2, MAX_SAMPLES),
        **run_options(options),
    )
    if path is None:
        print(outcome)
    elif path.suffix.lower() == ".csv":
        emit(as_csv(outcome._rows()), path)
    else:
        emit(
            json.dumps({"format": 1, "rule": outcome.rule, "seed": outcome.seed, "points": outcome._rows()}),
            path,
        )


def _plain(number: Any) -> int | float:
    return int(number) if number.is_Integer else float(number)


def _option(name: str, text: str) -> Any:
    from theory.core.arguments import exact

    return text if text.isidentifier() and text != "oo" else _plain(exact(text, name))
