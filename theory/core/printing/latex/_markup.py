"""A symbol's name that is written in LaTeX. It is parsed and written anew, so only listed commands come through."""

import re
from collections.abc import Mapping

_ACCENTS = "hat bar tilde dot ddot vec check breve widehat widetilde overline"
_FONTS = "mathrm mathbf mathit mathsf boldsymbol"
_SIGNS = "pm mp ast star dagger prime infty perp parallel partial nabla hbar circ top uparrow downarrow langle rangle"
_WORDS = "min max varrho varsigma varpi"
_WITH_ARGUMENT = {rf"\{x}": rf"\{x}" for x in (*_ACCENTS.split(), *_FONTS.split())}
_WITH_ARGUMENT |= {r"\text": r"\mathrm", r"\textrm": r"\mathrm", r"\bm": r"\boldsymbol"}
_OF_CAPITALS = (r"\mathcal", r"\mathbb", r"\mathfrak")
_ALONE = {rf"\{x}" for x in (*_SIGNS.split(), *_WORDS.split())}
_TOKEN = re.compile(r"\\[A-Za-z]+|\S")
_MAX_LENGTH = 200


def mathematics(name: str, letters: Mapping[str, str]) -> str | None:
    """The name as mathematics, or None if it is anything else. `letters` are further tokens, with their LaTeX."""
    if len(name) > _MAX_LENGTH or not re.search(r"[\\{]|[_^][-+]", name):
        return None
    tokens = [letters.get(token, token) for token in reversed(_TOKEN.findall(name))]
    try:
        text = _Parser(tokens, {*_ALONE, *letters.values()}).sequence()
    except (ValueError, IndexError):
        return None
    return None if tokens else text


class _Parser:
    """Takes tokens from the end of the list."""

    def __init__(self, tokens: list[str], alone: set[str]) -> None:
        self._tokens, self._alone = tokens, alone

    def sequence(self) -> str:
        text = self._scripted()
        while self._tokens and self._tokens[-1] != "}":
            text += " " * bool(re.search(r"\\[A-Za-z]+$", text)) + self._scripted()
        return text

    def _scripted(self) -> str:
        grouped = self._tokens[-1] == "{"
        text, primes = f"{{{self._atom()}}}" if grouped else self._atom(), ""
        scripts: dict[str, str] = {}
        while self._tokens and self._tokens[-1] in ("_", "^", "'"):
            if (mark := self._tokens.pop()) == "'":
                primes += r"\prime"
            elif mark in scripts:
                raise ValueError("a double script")
            else:
                scripts[mark] = self._atom()
        if primes:
            scripts["^"] = f"{primes} {scripts.get('^', '')}".strip()
        return text + "".join(f"{mark}{{{scripts[mark]}}}" for mark in "_^" if mark in scripts)

    def _atom(self) -> str:
        token = self._tokens.pop()
        if token == "{":
            text = self.sequence()
            self._tokens.pop()
            return text
        if token in _WITH_ARGUMENT:
            return f"{_WITH_ARGUMENT[token]}{{{self._atom()}}}"
        if token in _OF_CAPITALS and re.fullmatch("[A-Z]+", capitals := self._atom()):
            return f"{token}{{{capitals}}}"
        if token in self._alone or re.fullmatch(r"[A-Za-z0-9+*,.()<>/|-]", token):
            return token
        raise ValueError("not on the list")
