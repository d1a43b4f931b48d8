"""Names, numbers and plain sentences, such as docstrings, set in LaTeX."""

import re
from decimal import Decimal
from typing import Any

from theory.core import latex

_GREEK = "alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|mu|nu|pi|rho|sigma|phi|psi|Delta"
_SYMBOLS = {name: rf"\{name}" for name in _GREEK.split("|")} | {"epsilon": r"\varepsilon", "sqrt": r"\surd"}
_SYMBOLS |= {"+-": r"\pm", "<=": r"\le", ">=": r"\ge", "->": r"\to", "~": r"\sim", "oo": r"\infty", "q_hat": r"\hat q"}
_PLAIN = re.compile(
    rf"""(?P<name>`[^`]+`|(?<![\w.])[a-z_]+(?:\.[a-z_]\w+)+)
    |sqrt\((?P<root>[A-Za-z0-9 /+-]+)\)
    |\b1e(?P<decade>-?\d+)\b
    |(?P<sign>\+-|<=|>=|->|~|(?<![\w)])-(?!-)|(?<=\))-(?=\d))
    |(?:(?<![A-Za-z_'.])(?<!Fig\.\ \d)(?P<letter>{_GREEK}|q_hat|sqrt|oo|[b-zB-HJ-Z])(?![A-Za-z']|\.[a-z])
        (?:_(?P<index>[A-Za-z0-9]{{1,2}})\b)?)
    |\^(?P<power>-?\d+(?:\.\d+)?|(?:{_GREEK}|[A-Za-z])\b|\([\w /+*-]{{1,12}}\))""",
    re.VERBOSE | re.ASCII,
)


def code(name: str) -> str:
    """A name in typewriter type, which may break at its dots."""
    text = latex.escaped(name).replace(r"\_", r"\char`\_{}").replace(".", r".\allowbreak{}")
    return rf"\texttt{{{text}}}"


def sentence(text: str) -> str:
    """Plain text, with its letters, Greek names, powers and roots set as mathematics."""
    if text.count("$") > 1:
        return latex.prose(text)
    found, start = [], 0
    for match in _PLAIN.finditer(text):
        found += [_words(text[start : match.start()]), _set(match)]
        start = match.end()
    return "".join([*found, _words(text[start:])]).replace("$$", "${}$")


def _set(match: re.Match[str]) -> str:
    if match["name"]:
        return code(match["name"].strip("`"))
    forms = {
        "root": r"\sqrt{%s}",
        "decade": "10^{%s}",
        "sign": "%s",
        "letter": "%s",
        "index": "_{%s}",
        "power": "{}^{%s}",
    }
    return "${}$".format("".join(form % _spelt(match[key].strip("()")) for key, form in forms.items() if match[key]))


def _spelt(text: str) -> str:
    words = re.sub(r"[A-Za-z_]+", lambda word: _SYMBOLS.get(word[0], word[0].replace("_", " ")), text)
    return _SYMBOLS.get(text, words)


def _words(text: str) -> str:
    text = latex.escaped(re.sub(r'(?<![^\s(])"(?=\w)', "``", text))
    text = re.sub(r"\b((?:Eqs?|Figs?)\. [\d.]+)-(?=\d)", r"\1--", text)
    return re.sub(r"\b(Eqs?|Figs?|Sec)\. ", r"\1.~", text)


def number(value: Any) -> str:
    """Every digit of a value, for math mode."""
    text = str(value)
    if "oo" in text or "inf" in text:
        return r"-\infty" if text[0] == "-" else r"\infty"
    mantissa, _, exponent = text.partition("e")
    if exponent and -4 <= int(exponent) < 0:
        return f"{Decimal(text):f}"
    return mantissa.rstrip(".") + (rf" \times 10^{{{int(exponent)}}}" if exponent else "")
