"""A tree of LaTeX as one line of text, with the brackets that a single line needs to have one reading.

A root and a slash take one thing after them, and a factor never follows a bare quotient. A name that touches a
bracket is a function. An integral, a sum, and a function without brackets reach to the next sign.
"""

import enum
import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ..unescaping import rewritten, visible
from . import _characters as characters
from ._breaking import OVER, TIE, TIMES, TOUCH, unmarked
from ._parsing import APART, BINOMIALS, BRACKET, FRACTIONS, GROUP, NAMED, SPACED, TABLE, TOUCHING, UPRIGHT, Node, parse

Kind = enum.Enum(
    "Kind", "NUMBER LETTER WORD BRACKET CALL ROOT FRACTION FUNCTION OPERATOR SIGN RELATION PRODUCT SLASH COMMA REMARK"
)
_SINGLE = (Kind.NUMBER, Kind.LETTER, Kind.WORD, Kind.BRACKET, Kind.CALL, Kind.ROOT)
_NAMES = (Kind.LETTER, Kind.CALL)
_BOUNDS = (Kind.SIGN, Kind.RELATION, Kind.COMMA, Kind.REMARK)  # where a term starts or ends
_TOKENS = {
    token: (text, kind)
    for kind, table in {
        Kind.LETTER: characters.LETTERS | characters.OPENING | characters.CLOSING | characters.BARS,
        Kind.SIGN: characters.SIGNS,
        Kind.PRODUCT: characters.PRODUCTS,
        Kind.RELATION: characters.RELATIONS,
        Kind.OPERATOR: characters.OPERATORS,
        Kind.SLASH: {"/": "/"},
        Kind.COMMA: {",": ",", ";": ";"},
        Kind.REMARK: dict.fromkeys((r"\;", r"\quad", r"\qquad", r"\\", "&"), ""),
    }.items()
    for token, text in table.items()
}
_HALF = "½"
_LONGEST_WORD = 12


@dataclass(frozen=True)
class Piece:
    """Some text, and what decides the brackets and spaces around it."""

    text: str
    kind: Kind
    gap: int = TOUCHING
    loose: bool = False  # it ends in a root or a script without brackets, which must not seem to take in more
    raised: bool = False


class Setter:
    """`names` gives a user's name for the source of its \\text; `words` must not be spelt by a product of letters."""

    def __init__(self, unicode: bool, names: Mapping[str, str], words: Collection[str]) -> None:
        self._unicode, self._names, self._words = unicode, names, words

    def text(self, nodes: Sequence[Node]) -> str:
        """With marks where a line may break."""
        return self._joined(self._pieces(nodes))

    def rows(self, table: Node) -> list[list[str]]:
        cells = map(self.text, table.arguments)
        return [list(itertools.islice(cells, count)) for count in table.columns]

    def _pieces(self, nodes: Sequence[Node]) -> list[Piece]:
        pieces: list[Piece] = []
        for node in nodes:
            if node.head == GROUP and not node.scripts and node.arguments[0]:
                first, *rest = self._pieces(node.arguments[0]) or [Piece("", Kind.REMARK)]
                pieces += [replace(first, gap=node.gap), *rest]
            elif node.head == "!" and pieces:
                pieces[-1] = self._scripted(self._enclosed(pieces[-1]), {}, "!")
            elif node.head != GROUP or node.scripts:
                pieces.append(replace(self._scripted(self._piece(node), node.scripts), gap=node.gap))
        return self._with_quotients_closed(self._with_measures(_with_calls(pieces)))

    def _piece(self, node: Node) -> Piece:
        head, arguments = node.head, node.arguments
        if head in _TOKENS:
            return Piece(*_TOKENS[head])
        if head == BRACKET:
            left, right = ("" if end == "." else _TOKENS.get(end, (end,))[0] for end in node.ends)
            inner = self._pieces(arguments[0])
            return Piece(left + (self._joined(inner) if left else self._single(inner).text) + right, Kind.BRACKET)
        if head == GROUP:
            return self._single(self._pieces(arguments[0]))
        if head in FRACTIONS:
            return self._fraction(*map(self._pieces, arguments))
        if head in BINOMIALS:
            return _bracketed(f" choose{TIE}".join(map(self.text, arguments)))
        if head == r"\sqrt":
            return self._root(*arguments)
        if head == TABLE:
            return self._table(node)
        if head == r"\text":
            return self._words_of(node.text)
        if arguments:
            return self._lettering(head, arguments[0])
        if len(head) > 2 and head[0] == "\\":
            return Piece(head[1:], Kind.FUNCTION)
        return Piece(visible(head.lstrip("\\")), Kind.NUMBER if head[-1:].isdigit() else Kind.LETTER)

    def _lettering(self, command: str, nodes: Sequence[Node]) -> Piece:
        """A word, or something under an accent or in another font."""
        if command in (*NAMED, *UPRIGHT) and all(x.head.isalnum() and not x.scripts for x in nodes):
            word = "".join(x.head for x in nodes)
            return Piece(word, Kind.FUNCTION if command in NAMED else Kind.WORD if word[1:] else Kind.LETTER)
        inner = self._single(self._pieces(nodes))
        if command in characters.FONTS and self._unicode:
            return replace(inner, text=characters.in_font(inner.text, characters.FONTS[command]))
        if command not in characters.ACCENTS:
            return inner
        if not self._unicode:
            return replace(inner, text=f"{inner.text}_{command[1:].removeprefix('wide')}")
        marked = r"." if inner.kind is Kind.WORD else r"^." if inner.kind is Kind.LETTER else r".$"
        return replace(inner, text=re.sub(marked, rf"\g<0>{characters.ACCENTS[command]}", inner.text))

    def _words_of(self, source: str) -> Piece:
        """A user's name is quoted unless it is one word, so that a sign in it is not read as one."""
        if source in self._names:
            name = visible(self._names[source])
            return Piece(name if name.isidentifier() else f"“{name.replace(' ', TIE)}”", Kind.WORD)
        words = rewritten(source, str, lambda inner: unmarked(self.text(parse(inner))).replace(" ", TIE))
        return Piece(words.strip(), Kind.REMARK if " " in words else Kind.WORD)

    def _table(self, table: Node) -> Piece:
        rows = [[cell for cell in row if cell] for row in self.rows(table)]
        text = "; ".join((", " if "matrix" in table.text or table.text == "array" else " ").join(x) for x in rows if x)
        if table.text == "substack":
            return Piece(text, Kind.REMARK)
        left, right = {"cases": ("{", "}"), "pmatrix": ("(", ")"), "bmatrix": ("[", "]")}.get(table.text, ("", ""))
        return Piece(left + text + right, Kind.BRACKET)

    def _fraction(self, top: list[Piece], bottom: list[Piece]) -> Piece:
        above, below = self._joined(top), self._single(bottom).text
        kinds = {x.kind for x in top}
        if not kinds <= {*_SINGLE, Kind.PRODUCT} or (top and top[-1].kind is Kind.ROOT and top[-1].loose):
            above = f"({above})"
        if len(bottom) == 2 and _is_differential(top, bottom[0].text):
            below = bottom[0].text + bottom[1].text
        return Piece(f"{above}{OVER}/{below}", Kind.FRACTION)

    def _root(self, nodes: Sequence[Node], index: Sequence[Node] = ()) -> Piece:
        pieces = self._pieces(nodes)
        if index:
            return self._scripted(self._single(pieces), {"^": [Node("1"), Node("/"), Node(GROUP, [list(index)])]})
        if not self._unicode:
            return Piece(f"sqrt({self._joined(pieces)})", Kind.CALL)
        bare = len(pieces) == 1 and pieces[0].kind in (Kind.NUMBER, Kind.LETTER) and not pieces[0].raised
        return Piece(f"√{pieces[0].text}" if bare else f"√({self._joined(pieces)})", Kind.ROOT, loose=bare)

    def _scripted(self, base: Piece, scripts: Mapping[str, Sequence[Node]], ending: str = "") -> Piece:
        if scripts:
            base = self._enclosed(base)
        for mark in (mark for mark in "_^" if mark in scripts):
            nodes = list(scripts[mark])
            while nodes and nodes[0].head == r"\prime":
                base, nodes = replace(base, text=(base.text + "′").replace("′′", "″")), nodes[1:]
            if nodes:
                text = self._script(mark, nodes, "_" in scripts and base.text.endswith(")"))
                loose = text[0] in (mark, "*") and not text.endswith(")")
                base = replace(base, text=base.text + text, loose=loose, raised=mark == "^")
        if base.kind is Kind.FUNCTION and "_" in scripts:  # as in lim, max and extr
            return replace(base, kind=Kind.OPERATOR)
        return replace(base, text=base.text + ending)

    def _script(self, mark: str, nodes: Sequence[Node], written_out: bool) -> str:
        """In small characters if there are such; but after _(...) they would seem to be a power of the bracket."""
        pieces, small = self._pieces(nodes), characters.SCRIPTS[mark]
        text = self._joined(pieces)
        tight = re.sub(f"[ {TIE}]", "", unmarked(text))
        index = len(pieces) == 1 and re.fullmatch(r"\(\w\)", tight)
        plain = index or {x.kind for x in pieces} <= {Kind.NUMBER, Kind.LETTER, Kind.SIGN, Kind.RELATION}
        if self._unicode and not written_out and tight and plain and set(tight) <= small.keys():
            return "".join(map(small.__getitem__, tight))
        alone = len(pieces) == 1 and not any(x.scripts for x in nodes)
        if alone and pieces[0].kind in (Kind.NUMBER, Kind.LETTER, Kind.WORD, Kind.SIGN, Kind.FUNCTION):
            return mark + text
        if mark == "_":
            text = re.sub(rf" ([^\w\s]){TIE}", r"\1", text).replace(", ", ",")
        return f"{mark}({text})"

    def _enclosed(self, piece: Piece) -> Piece:
        """Ready for a script, which would otherwise seem to belong to its last part."""
        return _bracketed(piece.text, piece.gap) if piece.kind in (Kind.ROOT, Kind.FRACTION) or piece.raised else piece

    def _single(self, pieces: Sequence[Piece]) -> Piece:
        """As one thing. A small letter before a sum may be a factor, as in p(p - 1), and so is not one."""
        if len(pieces) == 1 and pieces[0].kind in _SINGLE and not re.match(r"[a-z]\(.* [+−]", pieces[0].text):
            return pieces[0]
        return _bracketed(self._joined(pieces)) if pieces else Piece("", Kind.LETTER)

    def _with_measures(self, pieces: list[Piece]) -> list[Piece]:
        """An integral sign takes its Dt or dx."""
        found: list[Piece] = []
        waiting = pieces[::-1]
        while waiting:
            piece = waiting.pop()
            if piece.kind is Kind.OPERATOR and piece.text[0] == "∫" and waiting and waiting[-1].text[:1] in ("d", "D"):
                taken = [waiting.pop()]
                if taken[0].text in ("d", "D") and waiting:
                    taken.append(waiting.pop())
                space = "" if piece.text == "∫" and self._unicode else TIE
                piece = replace(piece, text=piece.text + space + "".join(x.text for x in taken))
            found.append(piece)
        return found

    def _with_quotients_closed(self, pieces: list[Piece]) -> list[Piece]:
        """A quotient is bare if it is a whole term, or if its denominator is closed and an integral or sum follows."""
        edge = Piece("", Kind.COMMA)
        found = []
        for before, piece, after in zip([edge, *pieces], pieces, [*pieces[1:], edge], strict=False):
            starts = before.kind in (*_BOUNDS, Kind.OPERATOR)
            closed = piece.text.rpartition(OVER)[2].startswith("/(") and piece.text.endswith(")")
            ends = after.kind in _BOUNDS or (after.kind is Kind.OPERATOR and closed)
            if piece.kind is Kind.FRACTION and not (starts and ends):
                half = starts and self._unicode and unmarked(piece.text) == "1/2"
                piece = Piece(_HALF, Kind.NUMBER, loose=True) if half else _bracketed(piece.text, APART)
                piece = replace(piece, loose=True, gap=TOUCHING if before.kind is Kind.FUNCTION else SPACED)
            elif piece.kind is Kind.ROOT and piece.loose and after.kind is Kind.SLASH:
                piece = _bracketed(piece.text, SPACED)
            found.append(piece)
        return found

    def _joined(self, pieces: Sequence[Piece]) -> str:
        text = run = ""  # the Latin letters that touch at the end of the text
        for i, piece in enumerate(pieces):
            between = self._between(pieces[i - 1], piece, i < 2 or pieces[i - 2].kind in _BOUNDS) if i else ""
            if i > 1 and (pieces[i - 2].kind, pieces[i - 1].kind) == (Kind.FUNCTION, Kind.NUMBER):
                between = "" if piece.text.startswith("cosh") else between  # ln 2cosh x, which is no product
            run = (run if between == TOUCH else "")[-_LONGEST_WORD:] + piece.text[:1]
            if between == TOUCH and piece.gap != TOUCHING and any(run.endswith(word) for word in self._words):
                between, run = TIMES, run[-1]
            text += between + piece.text
        return text

    def _between(self, left: Piece, right: Piece, leading: bool) -> str:
        """What parts two neighbours. `leading` says that the left one starts a term."""
        kinds = (left.kind, right.kind)
        if right.kind is Kind.COMMA or left.kind is Kind.SLASH or (left.kind is Kind.SIGN and leading):
            return ""
        if right.kind is Kind.SLASH:
            return OVER
        if left.kind in (Kind.SIGN, Kind.RELATION):
            return TIE
        if Kind.PRODUCT in kinds:
            return TIE if "×" in (left.text, right.text) or not self._unicode else ""
        if left.kind is Kind.FUNCTION and right.kind not in _BOUNDS:
            return "" if right.text[:1] == "(" else TIE
        if left.kind is Kind.OPERATOR and left.text[0].isalpha() and right.kind is Kind.BRACKET:
            return TIE
        if left.kind is Kind.OPERATOR or any(kind in _BOUNDS for kind in kinds):
            return " "
        if left.text == "∂" or (left.text in ("d", "D") and right.gap == TOUCHING and right.kind in _NAMES):
            return ""
        return TOUCH if self._unicode and _touch(left, right) else TIMES


def _is_differential(top: Sequence[Piece], d: str) -> bool:
    """Whether this numerator is that of a derivative whose denominator starts with `d`."""
    return bool(top) and top[0].text[:1] == d and (d == "∂" or (d == "d" and all(x.gap == TOUCHING for x in top[1:2])))


def _touch(left: Piece, right: Piece) -> bool:
    """Whether two factors need no space, as in 2α, qt² and π√q."""
    if left.loose or right.gap == SPACED or left.kind is Kind.WORD or "|" in (left.text[:1], right.text[:1]):
        return False
    if left.text in ("d", "D") and right.gap == APART:  # a product, and no differential
        return False
    if right.kind is Kind.BRACKET:
        return left.kind in (Kind.BRACKET, Kind.NUMBER) and not left.raised
    if right.kind is Kind.CALL:
        return left.kind is Kind.NUMBER and not left.raised and not re.match(r"[a-z]{2}", right.text)
    if right.kind is Kind.ROOT:
        return left.kind in (Kind.NUMBER, Kind.LETTER) and not left.raised  # or x³√q would be a cube root
    return right.kind is Kind.LETTER and left.kind in (Kind.NUMBER, Kind.LETTER)


def _with_calls(pieces: list[Piece]) -> list[Piece]:
    """A function takes the bracket after it, and so does any name that touches one."""
    found: list[Piece] = []
    for piece in pieces:
        name = found[-1] if found and piece.kind is Kind.BRACKET and piece.text[:1] in ("(", "[", "{") else None
        spelt = name and (
            name.kind in (Kind.LETTER, Kind.WORD) or (name.kind is Kind.OPERATOR and name.text[0].isalpha())
        )
        touches = spelt and piece.gap == TOUCHING
        if name and (touches or name.kind is Kind.FUNCTION):
            found[-1] = replace(piece, text=name.text + piece.text, kind=Kind.CALL, gap=name.gap)
        else:
            found.append(piece)
    return found


def _bracketed(text: str, gap: int = TOUCHING) -> Piece:
    return Piece(f"({text})", Kind.BRACKET, gap)
