"""The manual as a site. CONTRIBUTING.md gives the commands that build it."""

import sys
from importlib import metadata
from pathlib import Path

from sphinx.application import Sphinx

sys.path.insert(0, str(Path(__file__).parent))

project = "quenched"
release = metadata.version(project)
extensions = ["myst_parser", "sphinx_copybutton", "docstrings"]
exclude_patterns = ["node_modules"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False  # it would set the -- of an option as a dash
toc_object_entries_show_parents = "hide"

# MathJax is served with the pages, as one file that holds its own fonts.
mathjax_path = "tex-svg-full.js"
mathjax3_config = {"svg": {"fontCache": "global"}, "options": {"enableMenu": False}}
html_static_path = ["_static", f"node_modules/mathjax/es5/{mathjax_path}"]

html_theme = "furo"
html_title = project
html_css_files = ["manual.css"]
html_show_copyright = html_copy_source = False
copybutton_exclude = ".linenos, .gp, .go, .gt, .gr"  # prompts, output and tracebacks


def setup(app: Sphinx) -> None:
    def relink(app: Sphinx, page: str, source: list[str]) -> None:
        """Pages link to the root's CONTRIBUTING.md, as a git host needs; here it is the page that includes it."""
        source[0] = source[0].replace("../CONTRIBUTING.md)", "contributing.md)")

    app.connect("source-read", relink)
