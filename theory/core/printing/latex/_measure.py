"""How wide TeX will set a formula, estimated without TeX, in points of 10 pt Computer Modern."""

import functools
import re
import string

# The printer marks where a line may break: between factors, and after an integral's measure.
TIMES, PAUSE = "\x01", "\x02"

ROOMY = "[2.6ex]"  # after a row of tall cases

_TOKEN = re.compile(r"\\operatorname\*|\\[A-Za-z]+|\\.|.", re.DOTALL)
_ONE_ARGUMENT = "sqrt hat bar tilde vec dot overline mathbf mathrm mathit mathcal mathbb boldsymbol text operatorname"
_ONE_ARGUMENT += " ddot check breve widehat widetilde mathsf mathfrak operatorname*"
_ARGUMENTS = {rf"\{name}": 1 for name in (*_ONE_ARGUMENT.split(), "left", "right", "middle", "substack")}
_ARGUMENTS |= dict.fromkeys((r"\biggl", r"\biggr"), 1)
_ARGUMENTS |= {r"\frac": 2, r"\tfrac": 2, r"\dfrac": 2, r"\binom": 2}
_LOWER = "5.3 4.3 4.3 5.2 4.7 6 5.1 5.8 3.5 4.7 5.5 3.2 8.8 6 4.9 5 4.8 4.8 4.7 3.6 5.7 5.2 7.4 5.7 5.3 5.1"
_ROMAN = "5 5.6 4.4 5.6 4.4 3.1 5 5.6 2.8 3.1 5.3 2.8 8.3 5.6 5 5.6 5.3 3.9 3.9 3.9 5.6 5.3 7.2 5.3 5.3 4.4"
_TEXT = dict(zip(string.ascii_lowercase, map(float, _ROMAN.split()), strict=True))
_TEXT |= dict.fromkeys(string.ascii_uppercase, 7.5) | dict.fromkeys(" .,;:'()-", 3.4) | dict.fromkeys("{}\\", 0.0)
_MATH = dict(zip(string.ascii_lowercase, map(float, _LOWER.split()), strict=True))
_MATH |= dict.fromkeys(string.ascii_uppercase, 8.4) | dict.fromkeys(string.digits + "/*", 5.0)
_MATH |= dict.fromkeys("().[]|!'", 3.4) | dict.fromkeys(" &" + TIMES + PAUSE, 0.0) | {"M": 10.8, "W": 10.8, ",": 4.5}
_MATH |= {r"\,": 1.7, r"\!": -1.7, r"\quad": 10, r"\qquad": 20, r"\displaystyle": 0, r"\limits": 0, r"\infty": 10}
_MATH |= {r"\int": 10, r"\sum": 16.2, r"\prod": 14.5, r"\langle": 4, r"\rangle": 4, r"\dots": 14, r"\ldots": 14}
SIGNS = frozenset(["+", "-", r"\pm", r"\mp", r"\times", r"\cdot", r"\wedge", r"\vee"])
RELATIONS = frozenset(
    [r"=", r"<", r">", r":", r"\le", r"\ge", r"\leq", r"\geq", r"\neq", r"\simeq", r"\sim", r"\approx", r"\to", r"\in"]
)
_FUNCTIONS = "ln log exp sin cos tan cot sinh cosh tanh coth min max sup lim arccos arcsin arctan"
_WORDS = frozenset(rf"\{name}" for name in _FUNCTIONS.split())
_SCRIPT = 0.82  # small letters are drawn wider than their size suggests


@functools.lru_cache(maxsize=4096)
def pieces(text: str) -> tuple[tuple[str, ...], ...]:
    """Split into what cannot be broken: (head, its arguments..., then any "^" or "_" each with its script)."""
    found: list[tuple[str, ...]] = []
    i = 0
    while i < len(text):
        head, i = _group(text, i)
        parts = [head]
        if head == r"\sqrt" and text[i : i + 1] == "[":
            parts, i = [text[i - 5 : text.index("]", i) + 1]], text.index("]", i) + 1
        for _ in range(1 if head in ("^", "_") else _ARGUMENTS.get(head, 0)):
            argument, i = _group(text, i)
            parts.append(argument)
        if head in ("^", "_", r"\limits") and found:
            found[-1] += tuple(parts)
        else:
            found.append(tuple(parts))
    return tuple(found)


def _group(text: str, start: int) -> tuple[str, int]:
    """The token, braced group or environment that begins here, and where it ends."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += {"{": 1, r"\begin": 1, "}": -1, r"\end": -1}.get(token[0], 0)
        if depth <= 0:
            end = text.index("}", token.end()) + 1 if token[0] == r"\end" else token.end()
            return text[start:end], end
    return text[start:], len(text)


def nesting(piece: tuple[str, ...]) -> int:
    """+1 for an opening bracket, -1 for a closing one."""
    opens, closes = ("(", "[", r"\left", r"\langle", r"\{"), (")", "]", r"\right", r"\rangle", r"\}")
    return (piece[0] in opens) - (piece[0] in closes)


def outside(text: str) -> list[tuple[str, ...]]:
    """The pieces outside all brackets, without spaces; a bracket shows as its closing piece."""
    found, depth = [], 0
    for piece in pieces(text):
        depth += nesting(piece)
        if depth == 0 and piece[0] not in (" ", r"\,", r"\!", TIMES, PAUSE):
            found.append(piece)
    return found


@functools.lru_cache(maxsize=4096)
def width(text: str, script: bool = False) -> float:
    return sum(piece_width(piece, script) for piece in pieces(text))


def piece_width(piece: tuple[str, ...], script: bool = False) -> float:
    head, *rest = piece
    arity = 1 if head.startswith(r"\sqrt") else _ARGUMENTS.get(head, 0)
    body = _body_width(head, rest[:arity], script)
    scripts = [width(x, True) * _SCRIPT + 0.5 for x in rest[arity:] if x not in ("^", "_", r"\limits")]
    if head in (r"\sum", r"\prod", r"\min", r"\max", r"\sup", r"\lim", r"\operatorname*") and not script:
        return max([body, *(x + 1.7 for x in scripts)])
    return body + max(scripts, default=0)


def _body_width(head: str, arguments: list[str], script: bool) -> float:
    if head.startswith("{"):
        return width(head[1:-1], script)
    if head.startswith(r"\begin"):
        return _table_width(head[head.index("}") + 1 : head.rindex(r"\end")], ruled="{cases}" in head[:14])
    if head in (r"\text", r"\mathrm", r"\operatorname", r"\operatorname*"):
        return text_width(arguments[0]) + 2.5 * head.startswith(r"\operatorname")
    if head in (r"\left", r"\right", r"\middle", r"\biggl", r"\biggr"):
        return 4.2 if arguments[0] in ".|" else 6.6 if arguments[0] in "[]" else 8.3
    if arguments:
        extra = 10 if head.startswith(r"\sqrt") else 15 if head == r"\binom" else 2.4 if len(arguments) == 2 else 0.3
        return extra + max(width(x, script) for x in arguments)
    if head in SIGNS or head in RELATIONS:
        return 7.8 if script else 12.2 + 1.1 * (head in RELATIONS)
    return text_width(head) + 2.5 if head in _WORDS else _MATH.get(head, 7.6 if head[1:2].isupper() else 5.9)


def _table_width(body: str, ruled: bool) -> float:
    rows = [[0.0]]
    for piece in pieces(body.replace(ROOMY, "")):
        if piece[0] == r"\\":
            rows.append([0.0])
        elif piece[0] == "&":
            rows[-1].append(0.0)
        elif piece[0] != "\n":
            rows[-1][-1] += piece_width(piece)
    columns = [max(row[i] for row in rows if i < len(row)) for i in range(max(map(len, rows)))]
    return sum(columns) + 22 * ruled


def text_width(text: str) -> float:
    """Of prose, which may hold $mathematics$."""
    parts = re.split(r"(?<!\\)\$", re.sub(r"\\text[a-z]+\{\}", "n", text))  # such a command is one character
    return sum(_TEXT.get(letter, 5.0) for part in parts[::2] for letter in part) + sum(map(width, parts[1::2]))
