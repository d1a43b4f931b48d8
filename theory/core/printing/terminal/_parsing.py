"""LaTeX's mathematics as a tree. Nothing is refused: what is unknown or unbalanced stays a token."""

import re
from dataclasses import dataclass, field

from ._characters import ACCENTS, BARS, CLOSING, FONTS, OPENING

GROUP, BRACKET, TABLE = "{}", "()", "&&"  # the heads that are not tokens
FRACTIONS = (r"\frac", r"\tfrac", r"\dfrac")
BINOMIALS = (r"\binom", r"\tbinom", r"\dbinom")
UPRIGHT = (r"\mathrm", r"\mathit")
NAMED = (r"\operatorname", r"\operatorname*")
TEXT = (r"\text", r"\textrm", r"\textit", r"\textbf", r"\texttt", r"\mbox")
TOUCHING, APART, SPACED = range(3)  # what comes before a node: nothing, a blank that TeX ignores, or a thin space

_TOKEN = re.compile(r"\\operatorname\*|\\\\(?:\[[\d.]+ex\])?|\\(?:begin|end)\{\w+\*?\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_ARGUMENTS = dict.fromkeys((*FRACTIONS, *BINOMIALS), 2) | dict.fromkeys((*ACCENTS, *FONTS, *UPRIGHT, *NAMED), 1)
_ARGUMENTS |= {r"\sqrt": 1}
_SPACES = (r"\,", r"\:", "\\ ", "~")
_IGNORED = re.compile(r"\\(!|(no)?limits|(display|text|script)style|middle|[bB]igg?[lrm]?|mathop|mathrel)")


@dataclass
class Node:
    """A token or command with its arguments. A table has its cells there, row by row, and `columns` counts them."""

    head: str
    arguments: list[list["Node"]] = field(default_factory=list)
    text: str = ""  # the source of a \text, or the name of a table
    ends: tuple[str, str] = ("", "")  # of a bracket
    columns: list[int] = field(default_factory=list)
    scripts: dict[str, list["Node"]] = field(default_factory=dict)
    gap: int = TOUCHING


def parse(source: str) -> list[Node]:
    return _Parser(_TOKEN.findall(source)[::-1]).sequence()


class _Parser:
    """Takes tokens from the end of the list."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens

    def sequence(self, *ends: str) -> list[Node]:
        """Up to a token that starts with one of `ends`, which is left in place."""
        nodes: list[Node] = []
        gap = TOUCHING
        while self._tokens and not self._at(*ends):
            token = self._tokens.pop()
            if token.isspace() or token in _SPACES:
                gap = max(gap, APART if token.isspace() else SPACED)
            elif token in ("^", "_", "'"):
                nodes = nodes or [Node(GROUP, [[]])]
                script = [Node(r"\prime")] if token == "'" else self._argument()
                nodes[-1].scripts.setdefault("_" if token == "_" else "^", []).extend(script)
                gap = TOUCHING
            elif not _IGNORED.fullmatch(token):
                nodes.append(self._node(token + self._rest_of_number() if token.isdigit() or token == "." else token))
                nodes[-1].gap, gap = gap, TOUCHING
        return _with_brackets(nodes)

    def _at(self, *tokens: str) -> bool:
        name = self._tokens[-1] if self._tokens else ""
        return (r"\\" if name.startswith(r"\\") else r"\end" if name.startswith(r"\end{") else name) in tokens

    def _next(self) -> str:
        while self._tokens and self._tokens[-1].isspace():
            self._tokens.pop()
        return self._tokens.pop() if self._tokens else ""

    def _rest_of_number(self) -> str:
        digits = ""
        while "".join(self._tokens[-2:] if self._at(".") else self._tokens[-1:]).removesuffix(".").isdigit():
            digits += self._tokens.pop()
        return digits

    def _argument(self) -> list[Node]:
        node = self._node(self._next())
        return node.arguments[0] if node.head == GROUP else [node]

    def _closed(self, end: str) -> list[Node]:
        nodes = self.sequence(end)
        self._next()
        return nodes

    def _node(self, token: str) -> Node:
        if token == "{":
            return Node(GROUP, [self._closed("}")])
        if token == r"\left":
            left, inner = self._next(), self._closed(r"\right")
            return Node(BRACKET, [inner], ends=(left, self._next()))
        if token in TEXT:
            return Node(r"\text", text=self._verbatim())
        if token == r"\substack":
            self._next()
            return self._table("substack", "}")
        if token.startswith(r"\begin{"):
            if token == r"\begin{array}":
                self._verbatim()  # how its columns are aligned
            return self._table(token[7:-1], r"\end")
        if token == r"\sqrt" and self._at("["):
            self._next()
            index = self._closed("]")
            return Node(token, [self._argument(), index])
        return Node(token, [self._argument() for _ in range(_ARGUMENTS.get(token, 0))])

    def _verbatim(self) -> str:
        if (first := self._next()) != "{":
            return first
        text, depth = "", 1
        while self._tokens and (depth := depth + self._at("{") - self._at("}")):
            text += self._tokens.pop()
        self._next()
        return text

    def _table(self, name: str, end: str) -> Node:
        table = Node(TABLE, text=name, columns=[0])
        while True:
            table.arguments.append(self.sequence("&", r"\\", end))
            table.columns[-1] += 1
            table.columns += [0] * self._at(r"\\")
            finished = not self._at("&", r"\\")
            self._next()
            if finished:
                return table


def _with_brackets(nodes: list[Node]) -> list[Node]:
    """Any bracket closes any other, as in [0, 1)."""
    found: list[Node] = []
    for node in nodes:
        opened = [i for i, x in enumerate(found) if x.head in OPENING] if node.head in CLOSING else []
        if opened:
            left, *inner = found[opened[-1] :]
            found[opened[-1] :] = [_bracket(left, _with_bars(inner), node)]
        else:
            found.append(node)
    return _with_bars(found)


def _with_bars(nodes: list[Node]) -> list[Node]:
    """Bars are taken in pairs, and a lone one is that of a condition."""
    while len(bars := [i for i, x in enumerate(nodes) if x.head in BARS]) > 1:
        start, end = bars[:2]
        nodes[start : end + 1] = [_bracket(nodes[start], nodes[start + 1 : end], nodes[end])]
    return [Node(r"\mid") if x.head == "|" and not x.scripts else x for x in nodes]


def _bracket(left: Node, inner: list[Node], right: Node) -> Node:
    return Node(BRACKET, [inner], ends=(left.head, right.head), scripts=right.scripts, gap=left.gap)
