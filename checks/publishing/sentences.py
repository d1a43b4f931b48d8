"""Names, numbers and plain sentences, such as docstrings, set in LaTeX."""

import re
from decimal import Decimal

from theory.core import latex, plain_formulas


def code(name: str) -> str:
    """A name in typewriter type, which may break at its dots."""
    text = latex.escaped(name).replace(r"\_", r"\char`\_{}").replace(".", r".\allowbreak{}")
    return rf"\texttt{{{text}}}"


def sentence(text: str) -> str:
    """Plain text, with its formulas, such as 1/sqrt(2 pi alpha), set as mathematics."""
    if text.count("$") > 1:
        return latex.prose(text)
    parts = plain_formulas.NAME.split(re.sub(r'(?<![^\s(])"(?=\w)', "“", text))
    found = "".join(
        code(x.strip("`")) if i % 2 else plain_formulas.with_formulas(x, _word) for i, x in enumerate(parts)
    )
    return re.sub(r"\b(Eqs?|Figs?)\. ([\d.]+)(-(?=\d))?", lambda m: f"{m[1]}.~{m[2]}{'--' * bool(m[3])}", found)


def _word(text: str) -> str:
    """It may hold a letter or a power, as k-th and margin)^2 do."""
    text = re.sub(r"^([b-z])(?=-th)|(?<=\w-)([b-z])$", r"$\g<0>$", latex.escaped(text))
    return re.sub(r"\\textasciicircum\{\}(\d+)", r"${}^{\1}$", text)


def number(value: object) -> str:
    """Every digit of a value, for math mode."""
    text = str(value)
    if "oo" in text or "inf" in text:
        return r"-\infty" if text[0] == "-" else r"\infty"
    mantissa, _, exponent = text.partition("e")
    if exponent and -4 <= int(exponent) < 0:
        return f"{Decimal(text):f}"
    return mantissa.rstrip(".") + (rf" \times 10^{{{int(exponent)}}}" if exponent else "")
