"""Names and sentences, made safe for LaTeX."""

import re
import unicodedata

from ..unescaping import MARKS, code
from ._markup import mathematics
from ._measure import text_width

_SMALL = "alpha beta gamma delta zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega"
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {name: rf"\{name}" for name in (*_SMALL.split(), *_CAPITAL.split(), "varphi", "vartheta", "ell")}
GREEK |= dict.fromkeys(("epsilon", "varepsilon", "eps"), r"\varepsilon") | {"lamda": r"\lambda", "Lamda": r"\Lambda"}
_LIMITS = dict.fromkeys(("oo", "infty", "inf"), r"\infty")
_ACCENTS = ("hat", "bar", "tilde", "dot")
_RAISED = {"star": "*", "prime": r"\prime"}
_SPECIAL = {character: "\\" + character for character in "&%$#_{}"}
_SPECIAL |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"}
_SPECIAL |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "—": "---", "’": "'"}
_SPECIAL |= {"“": "``", "”": "''"}
_SPECIAL |= {"ß": r"\ss{}", "ø": r"\o{}", "−": "$-$", "±": r"$\pm$", "∞": r"$\infty$", "×": r"$\times$"}
_SPECIAL |= {"≤": r"$\le$", "≥": r"$\ge$", "→": r"$\to$", "·": r"$\cdot$", "≈": r"$\approx$", "√": r"$\surd$"}
_MARKS = {mark: command for command, mark in MARKS.items()}
_LETTERS = {"pi": "π", "alpha": "α", "epsilon": "ε", "kappa": "κ"}
_MATHEMATICS = re.compile(r"((?<!\\)\$(?:\\.|[^$\\])+\$)")


def escaped(text: str) -> str:
    """Text that LaTeX prints as it stands. A character that it lacks shows as its code."""
    return "".join(map(_character, text))


def _character(character: str) -> str:
    if character in _SPECIAL or " " <= character <= "~":
        return _SPECIAL.get(character, character)
    if character.isspace():
        return " "
    if _greek_name(character) in GREEK:
        return f"${GREEK[_greek_name(character)]}$"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _MARKS:
        return rf"\{_MARKS[marks[0]]}{{{letter}}}"
    return code(character)


def _greek_name(character: str) -> str:
    match = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    return character if not match else match[2].lower() if match[1] == "SMALL" else match[2].title()


def symbol(name: str) -> str:
    """A symbol's name, as in eta, q_hat, alpha_c, w_star, x1 or sigma^2, or in LaTeX. Any other is text."""
    spelt = _without_markup("".join(map(_greek_name, name)))
    match = re.fullmatch(r"([A-Za-z]+)([0-9]*)((?:_[A-Za-z0-9]+)*)(?:\^?(\*|(?<=\^)[0-9]+)|('+))?", spelt)
    if not match or any(len(word) > 1 and not word.isascii() for word in re.findall(r"[^\W\d_]+", name)):
        letters = {rf"\{word}": command for word, command in GREEK.items()}
        letters |= {x: GREEK[_greek_name(x)] for x in name if not x.isascii() and _greek_name(x) in GREEK}
        return mathematics(name, letters) or rf"\text{{{escaped(name)}}}"
    if match[1] == "det" and match[3]:
        return rf"\det {symbol(spelt[4:])}"
    text, lowered, raised = _word(match[1]), [], [match[4] or "", r"\prime" * len(match[5] or "")]
    for word in filter(None, [match[2], *match[3].split("_")]):
        if word in _ACCENTS:
            text = rf"\{word}{{{text}}}"
        elif word in _RAISED:
            raised.append(_RAISED[word])
        else:
            lowered.append(_LIMITS.get(word) or _word(word))
    scripts = {"_": ",".join(lowered), "^": "".join(raised)}
    return text + "".join(f"{mark}{{{script}}}" for mark, script in scripts.items() if script)


def _without_markup(name: str) -> str:
    r"""SymPy's users often write a name as LaTeX: \hat{\eta}_{1} is eta_hat_1."""
    name = re.sub(r"\\([A-Za-z]+)", lambda command: command[1] if command[1] in GREEK else command[0], name)
    name = re.sub(rf"^\\({'|'.join(_ACCENTS)})\{{([A-Za-z]+)\}}", r"\2_\1", name)
    return re.sub(r"([_^])\{([A-Za-z0-9*]+)\}", r"\1\2", name)


def _word(word: str) -> str:
    plain = len(word) == 1 or word.isdigit() or word in ("ij", "ii", "ik", "jk", "ab")
    return GREEK.get(word) or (word if plain else rf"\mathrm{{{word}}}")


def prose(text: str) -> str:
    """A sentence whose $mathematics$ and commands are kept, and whose other special characters are escaped."""

    def words(part: str) -> str:
        part = re.sub(r'(?<![^\s(])"(?=\w)', "``", part)
        part = re.sub(r"(?<![\w\\{.])(pi|alpha|epsilon|kappa)(?![\w}]|\.\w)", lambda m: _LETTERS[m[0]], part)
        return re.sub(r"\\[A-Za-z]+(\{[^{}]*\})?|\\.(\{\w\})?|(.)", lambda m: escaped(m[3]) if m[3] else m[0], part)

    parts = _MATHEMATICS.split(" ".join(text.split()))
    return "".join(part if i % 2 else words(part) for i, part in enumerate(parts))


def wrapped(text: str, room: float) -> list[str]:
    """Prose as lines of at most `room` points; mathematics and braced groups are not parted."""
    lines: list[str] = []
    for word in re.findall(r"(?:\\.|\$(?:\\.|[^$\\])+\$|\{[^{}]*\}|\S)+", text):
        if lines and text_width(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
