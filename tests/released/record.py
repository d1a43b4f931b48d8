"""Freeze the installed product as a release: `python tests/released/record.py NAME` writes the folder NAME here."""

import contextlib
import inspect
import io
import itertools
import json
import pkgutil
import re
import sys
from pathlib import Path

import checks
import numerics
import theory
from checks import commands

PACKAGES = (theory, numerics, checks)
RULES = ("hebb", "gibbs", "max_stability")
TRIED = (0.6, 3, 8, 0.2, 1)  # for each argument of a result, until it accepts them all


def signature(function):
    with contextlib.suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        return [[p.name, p.kind.name, p.default is not p.empty] for p in parameters if p.name != "self"]


def names(path, thing):
    """Every public name at or below `path`, with its parameters if it is a function or class of ours."""
    if inspect.ismodule(thing):
        listed = dir(thing) if thing is numerics else getattr(thing, "__all__", None) or dir(thing)
        for name in listed:
            if name[0] != "_":
                yield from names(f"{path}.{name}", getattr(thing, name))
        return
    ours = str(getattr(thing, "__module__", "")).partition(".")[0] in [x.__name__ for x in PACKAGES]
    yield path, signature(thing) if ours else None
    if ours and inspect.isclass(thing) and not hasattr(thing, "is_Function"):
        for name, member in inspect.getmembers(thing):
            if name[0] != "_" and name in vars(thing):
                yield f"{path}.{name}", signature(member) if inspect.isfunction(member) else None


def printed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        commands.main(words)
    return text.getvalue()


def flags():
    for module in pkgutil.iter_modules(commands.__path__):
        if module.name[0] != "_":
            yield module.name, sorted(set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", printed(module.name, "--help"))))


def calls():
    for row in json.loads(printed("list", "--json")):
        result = pkgutil.resolve_name(f"theory:{row['name']}")
        for values in itertools.product(TRIED, repeat=len(row["arguments"])):
            arguments = dict(zip(row["arguments"], values, strict=True))
            with contextlib.suppress(ValueError):
                yield row["name"], {"arguments": arguments, "value": float(result(**arguments))}
                break


def record(folder):
    folder.mkdir()
    public = itertools.chain.from_iterable(names(package.__name__, package) for package in PACKAGES)
    parts = {"names": dict(public), "flags": dict(flags()), "calls": dict(calls())}
    (folder / "interface.json").write_text(json.dumps(parts, indent=1, sort_keys=True) + "\n")
    for name in RULES:
        rule = getattr(numerics.rules, name)
        run = numerics.simulate(rule, n=[8, 12], alpha=[1, 2], samples=3, seed=7, resume=folder / name)
        run.save(folder / f"{name}.json")
        (folder / name / ".lock").unlink()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    record(Path(__file__).parent / sys.argv[1])
