"""A Sphinx extension that replaces the line `<!-- api: NAME -->` with the reference of what has that name.

It stands in for autodoc, which reads reStructuredText and imports modules by their paths. Our docstrings are Markdown,
and public names such as `theory.priors` are attributes, which differ from the paths.
"""

import argparse
import functools
import importlib
import inspect
import pkgutil
import re
from collections.abc import Collection, Iterator
from types import ModuleType

import sympy
from sphinx.application import Sphinx

import theory
from checks import commands
from checks.publishing.manual.catalogue import model_of
from checks.publishing.manual.text import escaped
from theory.core import Group, Result, internals
from theory.core.results.catalogue import subjects
from theory.core.results.result import members, results_in

_MARKER = re.compile(r"^<!-- api: (.+) -->$", re.MULTILINE)
_PACKAGES = ("theory", "numerics", "checks")
_SIGNS = {"+-": "±", "**2": "²", "^2": "²", "sqrt(n)": "√n", "->": "→", "w.x": "w·x"}


def setup(app: Sphinx) -> None:
    def expand(app: Sphinx, page: str, source: list[str]) -> None:
        placed = _MARKER.findall(source[0])
        source[0] = _MARKER.sub(lambda line: "\n\n".join(_reference(line[1], placed)), source[0])

    app.connect("source-read", expand)


def _reference(name: str, placed: Collection[str] = ()) -> Iterator[str]:
    """A module gives each of its public names that the page has not `placed` itself, so that none is left out.

    `PACKAGE.*` is each subject of a package, and `PATH:CLASS` a class that users are handed but never import.
    """
    if name == "quenched":
        yield from _options()
    elif name.startswith("members of "):
        yield _table(pkgutil.resolve_name(name.split()[-1]))
    elif name.endswith(".*"):
        package = importlib.import_module(name.removesuffix(".*"))
        modules = [key for key in dir(package) if isinstance(getattr(package, key), ModuleType)]
        for path in (f"{package.__name__}.{key}" for key in (subjects() if package is theory else modules)):
            yield from (f"## {path}", *_reference(path))
    elif isinstance(found := pkgutil.resolve_name(name), ModuleType):
        yield _markdown(found.__doc__) * (name not in _PACKAGES)  # a package's page has its own opening
        held = {f"{name}.{key}": getattr(found, key) for key in getattr(found, "__all__", dir(found))}
        yield from (_entry(key, x) for key, x in held.items() if key not in placed and not isinstance(x, ModuleType))
    else:
        yield _entry(name.rpartition(":")[2], found)


def _entry(name: str, found: object) -> str:
    if isinstance(found, Result):
        return _result(name, found)
    if isinstance(found, Group):
        listed = {x.name for x in results_in(found)}  # not the events that never happen
        held = ", ".join(
            f"`{key}`" for key, x in members(found).items() if any(y.name in listed for y in results_in(x))
        )
        return _directive("data", name, _markdown(found.__doc__), f"{model_of(found)} Its members include {held}.")
    if isinstance(found, sympy.Symbol):
        return _directive("data", name, f"The SymPy symbol ${theory.latex(found)}$.")
    if inspect.isclass(found):
        kind = "exception" if issubclass(found, Exception) else "class"
        made = _signature(found) if "." in name and kind == "class" else ""
        return _directive(kind, name + made, _markdown(inspect.getdoc(found)), *_members(found))
    if callable(found):
        return _directive("function", name + _signature(found), _markdown(inspect.getdoc(found)))
    if isinstance(found, tuple | dict):
        return _directive("data", name, ", ".join(f"`{x!r}`" for x in found))
    return _directive("data", name, f"`{found!r}`")


def _result(name: str, result: Result) -> str:
    """Its help, less the ending that all results share."""
    description, _, digits = (result.__doc__ or "").partition("\n\nSource: ")[0].rpartition("digits: ")
    ranges = {
        x.name: x.allowed + f"; by default {x.default}" * (x.default is not None) for x in internals(result).arguments
    }
    lines = (f"- `{key}`: {escaped(' '.join(text.split()))}" for key, text in (ranges | {"digits": digits}).items())
    return _directive(
        "function", name + _signature(result), _markdown(description.rpartition("\n\n")[0]), "\n".join(lines)
    )


def _members(of: type) -> Iterator[str]:
    """Its documented methods and properties, less those of any SymPy expression and of a base with its own entry."""
    if issubclass(of, sympy.Basic):
        return
    beside = set(getattr(inspect.getmodule(of), "__all__", ())) - {of.__name__}
    ours = [x for x in of.__mro__ if x.__module__.startswith(_PACKAGES) and x.__name__ not in beside]
    for name in dict.fromkeys(name for base in ours for name in vars(base) if name[0] != "_" or name == "__call__"):
        found = getattr(of, name)
        if isinstance(found, property | functools.cached_property) and found.__doc__:
            yield _directive("property", name, _markdown(found.__doc__))
        elif (inspect.isfunction(found) or inspect.ismethod(found)) and inspect.getdoc(found):
            yield _directive("method", name + _signature(found), _markdown(inspect.getdoc(found)))


def _table(group: Group) -> str:
    held = {name: x for name in dir(group) if isinstance(x := getattr(group, name), Result | Group)}
    ordered = sorted(held, key=lambda name: isinstance(held[name], Group))
    texts = {name: " ".join((held[name].__doc__ or "").partition("\n\n")[0].split()) for name in ordered}
    return "\n".join(["| Member | What it is |", "|---|---|", *(f"| `{x}` | {_prose(texts[x])} |" for x in texts)])


def _signature(function: object) -> str:
    """With no annotations, which name internal modules, and with a function that is a default by its name."""
    shown = []
    for x in inspect.signature(function).parameters.values():
        default = sympy.Symbol(x.default.__name__) if inspect.isroutine(x.default) else x.default
        default = sympy.Symbol("...") if repr(default) == "<factory>" else default
        shown += [x.replace(annotation=x.empty, default=default)] * (x.name != "self" and x.name[0] != "_")
    return str(inspect.Signature(shown))


def _directive(kind: str, signature: str, *parts: str) -> str:
    body = "\n\n".join(filter(None, parts))
    fence = max(re.findall(r"`{3,}", body), default="``") + "`"
    return f"{fence}{{py:{kind}}} {signature}\n\n{body}\n{fence}"


def _markdown(docstring: str | None) -> str:
    paragraphs = inspect.cleandoc(docstring or "").split("\n\n")
    return "\n\n".join(f"```pycon\n{x}\n```" if x.startswith(">>>") else _prose(x) for x in paragraphs)


def _prose(text: str) -> str:
    """With the signs that a docstring spells in ASCII, outside its code."""
    spelt = "|".join(re.escape(x) + r"(?!\.?\d)" * x.endswith("2") for x in _SIGNS)  # 2**20 is no square
    return escaped(re.sub(rf"`[^`]+`|\$[^$]+\$|{spelt}", lambda found: _SIGNS.get(found[0], found[0]), text))


def _options() -> Iterator[str]:
    narrow = functools.partial(argparse.HelpFormatter, width=80)
    for name in (x.name for x in pkgutil.iter_modules(commands.__path__) if x.name[0] != "_"):
        command = importlib.import_module(f"checks.commands.{name}")
        parser = argparse.ArgumentParser(prog=f"quenched {name}", formatter_class=narrow, add_help=False)
        command.configure(parser)
        yield from (f"## quenched {name}", _markdown(command.__doc__), f"```text\n{parser.format_help()}```")
