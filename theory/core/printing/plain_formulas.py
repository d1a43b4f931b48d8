"""Finding the formulas in plain text, such as 1/sqrt(2 pi alpha) in a docstring, and writing them in LaTeX."""

import itertools
import re
from collections.abc import Callable

_GREEK = "alpha beta gamma delta eta theta kappa lambda mu nu pi rho sigma phi psi Delta"
_FUNCTIONS = "ln exp sin cos tan cot arcsin arccos max min sum sqrt"
_SYMBOLS = {name: rf"\{name} " for name in f"{_GREEK} {_FUNCTIONS}".split()}
_SYMBOLS |= {name: rf"\operatorname{{{name}}}" for name in ("erf", "erfc")}
_SYMBOLS |= {"epsilon": r"\varepsilon ", "oo": r"\infty "}
_SIGNS = {"+-": r"\pm ", "<=": r"\le ", ">=": r"\ge ", "->": r"\to ", "~": r"\sim ", "J.T": r"J \cdot T"}
_SHORT_WORDS = "an as at be by if in is it no of on or so to all and but for its not one the two"
_ALSO_WORDS = ("a", "A", "I", "sum")
_OPERATOR = re.compile(r"[-+=<>/~]|<=|>=|->")
NAME = re.compile(r"(`[^`]+`|(?<![\w.])[a-z_]+(?:\.[a-z_]\w+)+)")  # of a result, or in backticks
_BRACKETED = r"\(((?:[^()]|\([^()]*\))*)\)"

# What a piece of text between spaces may be.
_WORD, _NUMBER, _EITHER, _FORMULA = range(4)


def with_formulas(text: str, words: Callable[[str], str]) -> str:
    """The text with its formulas as $mathematics$, and the rest as `words` sets it.

    Neighbouring pieces of mathematics make one formula, up to a punctuation mark or an aside such as (C = 2).
    """
    pieces = text.split(" ")
    kinds, found, start = _kinds(pieces), [], 0
    for end in range(1, len(pieces) + 1):
        run, rest = " ".join(pieces[start:end]), " ".join(pieces[end:])
        paused = run.endswith(tuple(".,;:")) and run.count("(") <= run.count(")")
        if end == len(pieces) or _WORD in kinds[end - 1 : end + 1] or paused or re.match(r"\(\w+ = ", rest):
            found.append(_mathematics(run) if _FORMULA in kinds[start:end] else words(run))
            start = end
    return " ".join(found)


def _kinds(pieces: list[str]) -> list[int]:
    """Such as `a` and `np` are mathematics only beside an operator, or between two pieces of mathematics."""
    kinds = [_WORD, *map(_kind, pieces), _WORD]
    padded = ["", *pieces, ""]
    for i in (i for i, kind in enumerate(kinds) if kind == _EITHER):
        operated = any(_OPERATOR.fullmatch(padded[j]) for j in (i - 1, i + 1))
        between = padded[i] in _ALSO_WORDS and kinds[i - 1] != _WORD and kinds[i + 1] == _FORMULA
        kinds[i] = _FORMULA if operated or (between and padded[i - 1][-1] not in ".,;:") else _WORD
    for i, (before, piece) in enumerate(itertools.pairwise(padded), 1):
        kinds[i] = _WORD if before.lstrip("(") in ("Eq.", "Fig.") and piece else kinds[i]
    return kinds[1:-1]


def _kind(piece: str) -> int:
    if not re.fullmatch(r"[\w()|^/+\-=<>~.,;:]+", piece, re.ASCII):
        return _WORD
    names = re.findall(r"[A-Za-z]+", re.sub(r"(?<=\d)e(?=-?\d)|_\w{1,2}\b", "", piece))
    if not names:
        return _FORMULA if re.search(r"\^|\de|^\(?\+?-\d|\+,?-|-,\+|[<>]=|->", piece) else _NUMBER
    unknown = [name for name in names if len(name) > 1 and name not in _SYMBOLS]
    if re.search(r"\b(ln|exp|[A-Za-z])\(", piece) or (re.search(r"[/^]", piece) and all(len(x) < 4 for x in unknown)):
        return _FORMULA
    bare = piece.strip("().,;:")
    if re.fullmatch(r"d[A-Z]|[aA][.,;:]", piece):
        return _FORMULA
    if unknown or bare in _ALSO_WORDS:
        return _EITHER if bare.isalpha() and len(bare) < 4 and bare not in _SHORT_WORDS.split() else _WORD
    return _FORMULA


def _mathematics(text: str) -> str:
    """With any closing punctuation left outside."""
    body = text.rstrip(".,;:")
    found = re.sub("|".join(map(re.escape, _SIGNS)) + r"|\b1e-?\d+|[A-Za-z]+", lambda m: _spelt(m[0]), body)
    found = re.sub(r"\b([a-z])(\d)\b", r"\1_\2", found)
    found = re.sub(rf"(\\sqrt |[_^]) ?(?:{_BRACKETED}|(-?\d+(?:\.\d+)?|\\\w+ |\w+))", _braced, found)
    found = re.sub(r"(\\mathrm\{\w+\}) (?=[\w\\])", r"\1\\,", found)
    return f"${' '.join(found.split())}${text[len(body) :]}"


def _spelt(word: str) -> str:
    if word.startswith("1e"):
        return f"10^({word[2:]})"
    return _SIGNS.get(word) or _SYMBOLS.get(word) or (word if len(word) < 4 else rf"\mathrm{{{word}}}")


def _braced(match: re.Match[str]) -> str:
    """A root or a script takes the bracket, number or name that follows it."""
    inner = re.sub(r"\^(\d+)", r"^{\1}", match[2] or match[3])
    return f"{match[1].strip()}{{{inner.strip()}}}"
