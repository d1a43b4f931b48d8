"""Names, numbers and plain sentences, such as docstrings, set in LaTeX."""

import re
from collections.abc import Sequence
from decimal import Decimal

from theory.core import latex, plain_formulas

_LONGEST_WORD = 25  # characters


def code(name: str) -> str:
    """A name in typewriter type, which may break at its dots."""
    pieces = re.findall(r"[^.]+\.?|\.", name)
    text = r"\allowbreak{}".join(map(verbatim, pieces))
    return r"\texttt{" + re.sub(r"\\[_{}]", r"\\char`\g<0>{}", text) + "}"


def verbatim(text: str) -> str:
    """A user's text as it stands. A word that could fill a line may break anywhere."""
    parts = re.split(rf"(\S{{{_LONGEST_WORD},}})", text)
    found = (r"\allowbreak{}".join(map(latex.escaped, x)) if i % 2 else latex.escaped(x) for i, x in enumerate(parts))
    return re.sub(r"[-!?](?=[-`])", r"\g<0>{}", "".join(found))  # TeX would join them into a dash or a Spanish mark


def listed(items: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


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
