"""The words of a LaTeX sentence as the characters that they stand for, for media that are not LaTeX."""

import re
import unicodedata
from collections.abc import Callable

# A dollar sign with a space on its inner side opens or closes nothing, so that a price stays text.
_MATHEMATICS = re.compile(r"(?<!\\)\$(?=\S)((?:\\.|[^$\\])+)(?<=\S)\$")
MARKS = {"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", '"': "\u0308", "H": "\u030b", "v": "\u030c"}
_NAMED = {"textbackslash": "\\", "textasciitilde": "~", "textasciicircum": "^", "textless": "<", "textgreater": ">"}
_NAMED |= {"textbar": "|", "ss": "ß", "o": "ø"}
_ESCAPE = re.compile(
    r"\\(?P<sign>[&%$#_{} ])"
    rf"|\\(?P<name>{'|'.join(_NAMED)})\{{\}}"
    r"|\\(?P<mark>[`'^~\"Hv])\{(?P<letter>\w)\}"
    r"|\\(?:emph|text(?:it|bf|tt|rm))\{(?P<styled>[^{}]*)\}"
    r"|\(U\+(?P<code>(?:10|[1-9A-F])?[0-9A-F]{4})\)"
)


def rewritten(sentence: str, words: Callable[[str], str], mathematics: Callable[[str], str]) -> str:
    """A sentence with its unescaped words, and the LaTeX between its dollar signs, each set by its own function."""
    parts = _MATHEMATICS.split(sentence)
    return "".join(mathematics(part) if i % 2 else words(unescaped(part)) for i, part in enumerate(parts))


def unescaped(text: str) -> str:
    """Undoes `latex.escaped`, but for the characters that it sets as mathematics."""
    return visible(_ESCAPE.sub(_character, text))


def visible(text: str) -> str:
    """A control character, which a terminal would obey, shows as its code."""
    return "".join(x if x.isprintable() else " " if x.isspace() else code(x) for x in text)


def code(character: str) -> str:
    return f"(U+{ord(character):04X})"


def _character(escape: re.Match[str]) -> str:
    if escape["mark"]:
        return unicodedata.normalize("NFC", escape["letter"] + MARKS[escape["mark"]])
    if escape["code"]:
        return chr(int(escape["code"], 16))
    return _NAMED[escape["name"]] if escape["name"] else escape["sign"] or unescaped(escape["styled"])
