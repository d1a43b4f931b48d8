"""The page that shows every figure."""

from ...figures._drawing import all_drawings
from .text import escaped
from .topics import topics

_OPENING = """\
Every figure that the package draws, with the command that draws it. As a rule, lines are theory and points are
simulation. Names that begin with `lecture` redraw the figures of Van den Broeck (1994), and those that begin with
`chapter` redraw the figures of Engel and Van den Broeck (2001).

End the file's name in `.pdf` or `.svg` for a figure to print, or in `.csv` for its data. In Python,
`checks.figure(NAME)` returns the Matplotlib figure. [Publishing](how-to/publishing.md) shows how to draw your own."""


def page() -> list[str]:
    drawings, found = all_drawings().values(), ["# Gallery", _OPENING]
    for title, link, subjects in topics({x.subject for x in drawings}):
        found += [f"## {title}", *[f"The theory is explained in [{title}]({link})."] * bool(link)]
        for x in (x for x in drawings if x.subject in subjects):
            command = f"```sh\nquenched figure {x.name} -o {x.name}.png\n```"
            found += [f"### {x.name}", f"![The figure {x.name}](figures/{x.name}.png)", escaped(x.caption), command]
    return found
