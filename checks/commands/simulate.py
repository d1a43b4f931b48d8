"""Simulate a learning rule."""

import argparse
import functools
import inspect
from typing import Any

from ..output import as_csv, emit, writable
from ._parsing import add_arguments, add_run_options, assignments, near, run_options, values, whole


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", help="such as hebb")
    add_arguments(parser, "name=values", "n=200 alpha=1,2,5; also patterns=binary, teacher=ising and a rule's options")
    parser.add_argument("--samples", default="100", metavar="K", help="training sets at each point (default 100)")
    add_run_options(parser, jobs="1")
    parser.add_argument("--resume", metavar="DIR", help="keep finished trials in this folder, and go on from them")
    parser.add_argument("-o", dest="output", metavar="FILE", help=".csv or .json (default: print a table)")


def run(options: argparse.Namespace) -> None:
    import sympy

    from numerics import Teacher, rules, simulate
    from numerics.core import MAX_INPUTS, MAX_SAMPLES
    from theory.core import Argument
    from theory.core.results.calling import bind

    path = writable(options.output, (".csv", ".json"))
    if options.rule not in dir(rules):
        hint = near(options.rule, dir(rules)) or f"; the rules are {', '.join(dir(rules))}"
        raise ValueError(f"no rule is named {options.rule[:40]}{hint}")
    rule, given = getattr(rules, options.rule), assignments(options.arguments)
    own = {p.name: p.default for p in inspect.signature(rule).parameters.values() if p.default is not p.empty}
    known = ["n", "alpha", "patterns", "teacher", *own]
    for name in given:
        if name not in known:
            takes = f"{options.rule} takes {', '.join(known)}"
            raise ValueError(f"unknown argument {name[:40]}: {takes}{near(name, known)}")
    axes = [Argument(sympy.Symbol("n"), 1, MAX_INPUTS, integer=True), Argument(sympy.Symbol("alpha"), ends="[)")]
    texts = bind("simulate", axes, (), {name: given[name] for name in ("n", "alpha") if name in given})
    n, alpha = ([_plain(x) for x in values(a.name, text, a)] for a, text in zip(axes, texts, strict=True))
    rule = functools.partial(rule, **{name: _option(name, given[name], own[name]) for name in own if name in given})
    teacher, patterns = Teacher(given.get("teacher")), given.get("patterns", "gaussian")
    samples = whole("samples", options.samples, 2, MAX_SAMPLES)
    running = run_options(options) | {"scheduler": options.scheduler, "resume": options.resume}
    outcome = simulate(rule, teacher, n=n, alpha=alpha, patterns=patterns, samples=samples, **running)
    if path is None:
        emit(str(outcome))
    elif path.suffix.lower() == ".csv":
        emit(as_csv(outcome._rows()), path)  # noqa: SLF001 - the rows of `to_frame`, without loading pandas
    else:
        outcome.save(path)


def _plain(number: Any) -> int | float:
    return int(number) if number.is_Integer else float(number)


def _option(name: str, text: str, default: Any) -> Any:
    """A rule's option: a switch, a number or a word, as its default is."""
    from theory.core import exact

    if isinstance(default, bool):
        if text.lower() not in ("true", "false"):
            raise ValueError(f"{name}={text[:40]}: {name} must be true or false")
        return text.lower() == "true"
    is_word = text.isidentifier() and text not in ("oo", "inf") and not isinstance(default, int | float)
    return text if is_word else _plain(exact(text, name))
