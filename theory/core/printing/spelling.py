"""Labels for files that programs read, such as the CSV of a figure."""

import re
from collections.abc import Callable

_SPELLINGS = {"varepsilon": "epsilon", "infty": "oo", "to": "->", "cdot": ".", "times": "x", "pm": "+-", "!": ""}
_SPELLINGS |= {"le": "<=", "leq": "<=", "ge": ">=", "geq": ">=", "ne": "!=", "neq": "!=", "langle": "<", "rangle": ">"}
_SPELLINGS |= dict.fromkeys(("sim", "simeq", "approx"), "~") | dict.fromkeys(("dots", "ldots", "cdots"), "...")
_SPELLINGS |= dict.fromkeys((",", ";", "quad", "qquad"), " ") | {"mid": "|", "prime": "'", "varphi": "phi"}
_ARGUMENT = r"\s*(?:\{([^{}]*)\}|(\\[A-Za-z]+|\w))"
_STRUCTURES: list[tuple[str, Callable[[re.Match[str]], str]]] = [
    (rf"\\(hat|bar|tilde){_ARGUMENT}", lambda m: f"{m[2] or m[3]}_{m[1]}"),
    (rf"\\sqrt{_ARGUMENT}", lambda m: f"\\sqrt({m[1] or m[2]})"),
    (rf"\\[td]?frac{_ARGUMENT}{_ARGUMENT}", lambda m: f"({_grouped(m[1] or m[2])}/{_grouped(m[3] or m[4])})"),
    (r"([_^])\{([^{}]*)\}", lambda m: m[1] + _grouped(m[2])),
]


def spelt(text: str) -> str:
    """The text with its $mathematics$ in ASCII, as in q_hat -> oo. Released files hold it, so it must not change."""
    text = re.sub(r"\\(mathbf|mathrm|mathcal|boldsymbol|operatorname|text|left|right|[bB]igg?[lr]?)(?![a-z])", "", text)
    previous = None
    while text != previous:  # from the innermost braces outwards
        previous = text
        for pattern, spelling in _STRUCTURES:
            text = re.sub(pattern, spelling, text)
    text = re.sub(r"(?<=[A-Za-z])\\(?=[A-Za-z])(?!cdot|rangle|prime)", r" \\", text)
    text = re.sub(r"\\langle +", "<", text)
    text = re.sub(r"\\([A-Za-z]+|.)|[${}]", lambda match: _SPELLINGS.get(match[1], match[1] or ""), text)
    return re.sub(" +", " ", text)


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"\\?[A-Za-z]+|[\d.]+|\*", text.strip()) else f"({text})"
