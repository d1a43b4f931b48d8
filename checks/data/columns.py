"""Which column of a user's table holds what, told by its header."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from theory.core import shown

# The roles of columns, beside those that hold arguments.
SIZE, EXAMPLES, VALUE, ERROR, SAMPLES, RUN = "<n>", "<p>", "<value>", "<error>", "<samples>", "<run>"
_SIZES = (
    "n",
    "N",
    "ns",
    "size",
    "sizes",
    "system size",
    "inputs",
    "n inputs",
    "features",
    "n features",
    "d",
    "D",
    "dim",
    "dimension",
)
_COUNTS = ("samples", "n samples", "runs", "trials", "count")
_RUNS = ("seed", "run", "trial", "sample", "repeat")
_ERRORS = ("error", "err", "se", "sem", "stderr", "std error", "standard error")
_SYNONYMS = {
    "alpha": ("load",),
    "epsilon": ("eps", "epsilon_g", "eps_g", "e_g", "generalization error", "generalisation error", "gen error"),
    "nu": ("training error", "train error"),
    "lam": ("lambda",),
    "lamda": ("lambda",),
}
_GREEK = {code: unicodedata.name(chr(code)).split()[-1].lower() for code in range(ord("α"), ord("ω") + 1)}
_GREEK[ord("λ")] = "lambda"  # Unicode spells it otherwise
Spellings = Sequence[Iterable[str]]  # of one column's header, in groups, the most telling first


def key(header: str) -> str:
    """A header without case, spaces or LaTeX. A single letter keeps its case, since q is not Q."""
    text = re.sub(r"^\+/?-$", "±", unicodedata.normalize("NFKC", header).strip()).replace("varepsilon", "epsilon")
    text = re.sub(r"[\s_.$\\{}<>⟨⟩#\ufeff-]", "", text)
    return text if len(text) == 1 and text.isascii() else text.casefold().translate(_GREEK)


def quoted(text: object) -> str:
    """A user's text on one short line, with control characters spelt out."""
    return f'"{printable(shown(text))}"'


def printable(text: str) -> str:
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in text)


@dataclass(frozen=True)
class Wanted:
    """What a table is searched for.

    The result's `arguments` and its `quantity` or `symbol` give the usual headers, and the user may name the
    `column` of values and that of their `error`. The `required` arguments have no other source than the table.
    """

    arguments: Sequence[str]
    required: Sequence[str]
    quantity: str
    symbol: str
    column: str | None = None
    error: str | None = None

    @cached_property
    def _spellings(self) -> dict[str, list[set[str]]]:
        """For each role, in the order in which they take their columns."""
        own = [self.quantity, *_SYNONYMS.get(self.quantity, ())]
        values = own if self.column is None or self.usual(self.column) else [self.column]
        means = [form.format(x) for x in own for form in ("{} mean", "mean {}", "{} avg", "average {}")]
        stems = [*values, *(x.removesuffix("mean") for x in map(key, values))]
        errors = [form.format(x, y) for x in stems for y in _ERRORS for form in ("{} {}", "{1} {0}", "{1} of {0}")]
        found: dict[str, Spellings] = {VALUE: [[self.column]]} if self.column is not None else {}
        found |= {ERROR: [[self.error]]} if self.error is not None else {}
        found |= {name: [[name], [*_SYNONYMS.get(name, ()), f"{name}s"]] for name in self.arguments}
        found.setdefault(VALUE, [own, means, [self.symbol], ["mean", "average", "value"]])
        found.setdefault(ERROR, [errors, [*_ERRORS, "±", "yerr", "uncertainty"]])
        found |= {} if "n" in self.arguments else {SIZE: [_SIZES]}
        found |= {EXAMPLES: [["p", "P", "examples"]], SAMPLES: [_COUNTS], RUN: [[name] for name in _RUNS]}
        return {role: [set(map(key, group)) for group in groups] for role, groups in found.items()}

    def usual(self, header: str) -> bool:
        """Whether this header is a plain name of the quantity."""
        return key(header) in map(key, (self.quantity, *_SYNONYMS.get(self.quantity, ())))

    def known(self, headers: Iterable[str]) -> int:
        """How many of these cells would mean something as headers."""
        keys = set(map(key, headers))
        return sum(any(group & keys for group in groups) for groups in self._spellings.values())

    def places(self, headers: Sequence[str]) -> dict[str, int]:
        """The place of each column that is read, by its role or by the name of its argument."""
        keys, found = list(map(key, headers)), dict[str, int]()
        for role, groups in self._spellings.items():
            free = [i for i in range(len(keys)) if i not in found.values()]
            chosen = {VALUE: self.column, ERROR: self.error}.get(role)
            exactly = [i for i in free if headers[i].strip() == chosen]
            matches = exactly or next(filter(None, ([i for i in free if keys[i] in group] for group in groups)), [])
            if len(matches) > 1:
                first, second = (f"{i + 1} ({quoted(headers[i])})" for i in matches[:2])
                raise ValueError(f"columns {first} and {second} both hold {self._meaning(role)}; remove or rename one")
            if matches:
                found[role] = matches[0]
        self._require(found, headers)
        return found

    def _require(self, found: dict[str, int], headers: Sequence[str]) -> None:
        there = f"the columns are {', '.join(map(quoted, headers[:12]))}{', ...' * (len(headers) > 12)}"
        for role, name in (VALUE, self.column), (ERROR, self.error):
            if name is not None and role not in found:
                raise ValueError(f"no column is named {quoted(name)}: {there}")
        if VALUE not in found:
            raise ValueError(f"no column holds {self.quantity}: {there}; name the right one with --column or column=")
        for name in self.required:
            if name not in found and not (name == "alpha" and {SIZE, EXAMPLES} <= found.keys()):
                raise ValueError(f"no column holds {name}: {there}; rename the right one, or give its one value")

    def _meaning(self, role: str) -> str:
        roles = {SIZE: "the size n", EXAMPLES: "the number of examples", SAMPLES: "the number of samples"}
        roles[RUN] = "the name of the run"
        return (roles | {VALUE: self.quantity, ERROR: "the standard error"}).get(role, role)
