"""Formulas that the manual takes from the results: marked displays, and one whole derivation."""

import re

from theory.core import find
from theory.core.printing import markdown
from theory.core.results import showing

_MARKED = re.compile(r"^<!-- latex: *(\S+) *-->(?:\s*\$\$.*?\$\$)?", re.MULTILINE | re.DOTALL)
_GIBBS = """\
This page is a whole replica calculation, exactly as the package derives it from the definition of the model.
A teacher perceptron with weights on a sphere labels random patterns. A student is drawn at random from the version
space, the set of all weights that get every example right. The calculation finds the chance $\\varepsilon$ that this
student errs on a fresh pattern, when there are $\\alpha$ examples for each weight (Van den Broeck 1994, Eq. 8).

The measure $Dt$ is that of a standard normal $t$, $H(x)$ is the chance that $t$ exceeds $x$, and $\\Theta$ is the unit
step. A step that names a lemma is not computed by SymPy but stated, and `quenched check NAME` tests that lemma.

To see the same steps yourself, run `quenched show spherical.quenched.epsilon`, or display
`spherical.quenched.epsilon.derivation` in a notebook. [The spherical perceptron](../subjects/spherical.md) discusses
the result, and [Derivations](derivations.md) says how such a page comes about."""


def refreshed(text: str) -> str:
    """The page with the formula of the result NAME as the display under each line `<!-- latex: NAME -->`."""
    return _MARKED.sub(lambda marked: f"<!-- latex: {marked[1]} -->\n\n$$\n{find(marked[1]).latex()}\n$$", text)


def gibbs_page() -> list[str]:
    passages = showing.passages(find("spherical.quenched.epsilon").derivation)
    return ["# Gibbs learning, step by step", _GIBBS, markdown.numbered(passages)]
