"""The page that lists every built-in result, with its status, its source and the evidence for it."""

import collections
import itertools
from collections.abc import Collection, Iterator

from theory.core import Group, Result, catalogue, internals, terminal
from theory.core.results.catalogue import at_path, subject_of
from theory.core.results.result import results_in

from ...judging import Claim, all_claims
from ...judging.caught import BOTH_WAYS, LARGER, of_values, recorded
from ...judging.coverage.gaps import is_zero, noticed
from ..subjects import introduction
from .text import escaped, typeset
from .topics import topics

_OPENING = """\
This page lists every built-in result, with how far it can be trusted, where it comes from and how it is checked.
A name is a path under `theory`, so `hebb.epsilon(alpha)` is called as `theory.hebb.epsilon(2)`.
The command `quenched show NAME` prints a result's derivation, and `quenched check NAME` sets it against its evidence.
In Python, `help(result)` gives the range of each argument. You can also [search by common names](../how-to/find.md).

## How to read an entry

A name in bold is a group of results, such as an [ensemble](../how-to/ensembles.md). If it belongs to a model, that is
given by [its parts](api/parts.md). The *poor branch* of a model is the solution that is
followed from few examples, on which the student still makes errors.

Results that share a status and a source are listed together, under a line that gives both. Where a source only "names
the topic", it gives no formula to follow. The status says what kind of statement a result is.

| Status | Meaning |
|---|---|
| exact | Exact for the model, in the limit of many inputs unless n is an argument. |
| annealed | The weight is averaged before its logarithm is taken; an approximation to the typical case. |
| replica-symmetric | From the replica method, assuming replica symmetry. |
| one-step | With one step of replica symmetry breaking; each says if it is thought exact, or on which side it errs. |
| bound | An inequality, or the threshold that one implies. |
| estimate | A heuristic value, or one known to need a correction. |

The words in italics after a result name the kinds of check that would notice if it were wrong. They are measured, by
[the coverage experiment](../methods/verdicts.md#what-a-claim-covers): the result is made three times too large, and
for a simulation also three times too small, and a kind is named if one of its checks then stops passing.

- *Symbolic* checks are identities that SymPy proves, and *digits* are comparisons of numbers to many digits.
- A *simulation* trains finite networks. Evidence from *message passing* and from *coin flips* is named apart from other
  simulations, because it shares an assumption with the theory.
- *One way* means that only an error in one direction is noticed.

A result may be three times too large and still pass a check only if its status is marked "not sharp", as a loose bound
is, or "zero"."""


def page() -> list[str]:
    results, claims, found = catalogue().values(), all_claims().values(), ["# Catalogue of results", _OPENING]
    for title, link, subjects in topics({subject_of(x.name) for x in results}):
        found += [f"## {title}", *[f"The theory is explained in [{title}](../{link})."] * bool(link)]
        for subject in subjects:
            found += [f"### `{subject}`"] * (len(subjects) > 1)
            found += map(typeset, introduction(subject).split("\n\n"))
            found += _entries([x for x in results if subject_of(x.name) == subject], claims)
    return found


def model_of(group: Group) -> str:
    """A sentence that names the model of an ensemble, since its summary is that of any model's."""
    model = getattr(next(results_in(group)).about, "model", None)
    return "" if model is None or isinstance(model, Group) else f"The model is `{model!r}`."


def _entries(results: list[Result], claims: Collection[Claim]) -> Iterator[str]:
    marks = {x.name: _marks(x, claims) for x in results}
    for group, held in itertools.groupby(results, _group):
        summary = " ".join((group.__doc__ or "").partition("\n\n")[0].split()) if group else ""
        if group:
            yield f"**`{group.name}`**: {typeset(summary)} {model_of(group)}".rstrip()
        for (status, source), alike in itertools.groupby(held, lambda x: (marks[x.name][0], x.source)):
            yield f"Status: **{status}**. Source: {escaped(source)}."
            yield "\n".join(_entry(result, marks[result.name][1], summary) for result in alike)


def _group(result: Result) -> Group | None:
    holder = at_path(".".join(result.name.split(".")[:2]))
    return holder if isinstance(holder, Group) else None


def _entry(result: Result, tags: str, said: str) -> str:
    """Without what its group's summary has `said`."""
    known = internals(result)
    names = ", ".join(x.name if x.default is None else f"{x.name}={x.default}" for x in known.arguments)
    summary = terminal.prose(known.summary).removesuffix(f" {said}")
    return f"- `{result.name}({names})`: {typeset(summary)}" + f" *({tags})*" * bool(tags)


def _marks(result: Result, claims: Collection[Claim]) -> tuple[str, str]:
    """The status, and the kinds of evidence that were seen to catch the result."""
    names, tags, loose = collections.defaultdict(list), [], not noticed(result.name, recorded()) >= BOTH_WAYS
    for claim in claims:
        names[claim.by.name if claim.by else claim.kind].append(claim.name)
    for kind in sorted(names):
        seen = noticed(result.name, recorded(), names[kind])
        simulated = kind not in ("digits", "symbolic")
        if seen >= BOTH_WAYS or (not simulated and any(x.endswith(LARGER) for x in seen)):
            tags.append(kind)
        elif of_values(seen):
            tags.append(f"{kind} (one way)")
            loose |= simulated
    mark = ", zero" if is_zero(result) else ", not sharp" if result.status == "bound" and loose else ""
    return result.status + mark, ", ".join(tags)
