"""Tables that may run over pages."""

from collections.abc import Sequence

_GAP = r"\rule{0pt}{2.6ex}"


def paragraph(centimetres: float) -> str:
    """A column of wrapped text."""
    return rf">{{\raggedright\arraybackslash}}p{{{centimetres:g}cm}}"


def long_table(
    title: str, columns: str, heading: str, rows: Sequence[str], notes: str = "", whole: bool = False
) -> str:
    """The title and the notes are rows of it, so that no page ends between them and it; nor within it, if `whole`."""
    if not rows:
        return ""
    head = rf"\toprule {heading} \\ \midrule"
    begin = rf"{{\footnotesize\setlength{{\tabcolsep}}{{4pt}}\begin{{longtable}}[l]{{@{{}}{columns}@{{}}}}"
    first = _across(rf"\normalsize\bfseries\boldmath {title}", "b") + rf" \\[1ex] {head} \endfirsthead"
    last = r"\bottomrule" + rf" {_across(_GAP + notes, 't')} \\" * bool(notes) + r" \endlastfoot"
    between = " \\\\*[1pt]\n" if whole else " \\\\ \\addlinespace[2pt]\n"
    body = between.join(rf"\relax {row}" for row in rows) + r" \\"
    return "\n".join([begin, first, rf"{head} \endhead", last, body, r"\end{longtable}}"])


def _across(text: str, position: str) -> str:
    """As wide as the page, whatever the table's own width."""
    return rf"\multicolumn{{1}}{{@{{}}l}}{{\rlap{{\parbox[{position}]{{\textwidth}}{{\raggedright {text}}}}}}}"
