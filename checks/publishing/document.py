"""The document around results: its preamble, title, notation, contents and references."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from theory.core import Result, internals
from theory.replica.about import About
from theory.saddle.methods import AtControl, AtEvent

from .bibliography import cited_in, references

PAGE_WIDTH = 410  # points that an equation may take in our own documents
_WORTH_CONTENTS = 5  # sections
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[textwidth=16cm,textheight=24cm]{geometry}
\usepackage{amsmath,amssymb,array,booktabs,float,graphicx,longtable}
\usepackage[hidelinks,bookmarksdepth=1]{hyperref}
\allowdisplaybreaks
\raggedbottom
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6ex}
\setlength{\emergencystretch}{6em}
\makeatletter
\renewcommand{\section}{\@startsection{section}{1}{0pt}{-4ex plus -1ex}{1.5ex}{\Large\bfseries\boldmath\raggedright}}
\renewcommand{\subsection}{\@startsection{subsection}{2}{0pt}{-3ex plus-1ex}{1ex}{\large\bfseries\boldmath\raggedright}}
% A result's heading, and the line under it.
\newcommand{\result}[2]{\@startsection{result}{3}{0pt}{-2.5ex plus -1ex}{0.1pt}{\bfseries\boldmath\raggedright}*{#1}%
  {\footnotesize\raggedright\interlinepenalty=10000 #2\par}\nobreak\@afterheading}
% Ends an introduction, which stays on the page of what it introduces.
\newcommand{\introduced}{\par\nobreak\vspace{1.5ex}\@afterheading}
% What to print for an equation, a citation and a line of the contents, so that one run of TeX leaves no question marks.
\newcommand{\numbered}[2]{\@ifundefined{r@#1}{(#2)}{\eqref{#1}}}
\newcommand{\citedas}[2]{\@ifundefined{b@#1}{\@namedef{b@#1}{#2}}{}}
\newcommand{\listed}[2]{{\parskip=0pt\@dottedtocline{1}{0pt}{2em}{\numberline{#1}\hyperlink{section.#1}{#2}}%
  {\@ifundefined{r@sec:#1}{}{\pageref{sec:#1}}}}}
\makeatother
\begin{document}"""
_LEARNING = r"""There are $n$ inputs and $p = \alpha n$ examples. A student at the angle $\theta$ to its teacher has the
overlap $R = \cos\theta$, the generalization error $\varepsilon$ and the training error $\nu$."""
# Each sentence is printed only if the document has what it explains.
_OF_LEARNING = {
    r"\\mathbf\{J\}": r"A student $\mathbf{J}$ has the teacher $\mathbf{T}$.",
    r"\\mathbf\{w\}": r"""In a model with a prior the student is $\mathbf{w}$ and the teacher $\mathbf{w}^0$, the
patterns $\boldsymbol{\xi}^\mu$ have the labels $y^\mu$, and there are $m$ replicas.""",
}
_CONVENTIONS = {
    r"\bDt\b|\bH(\(|\\!)|\\phi(\(|\\!)": r"""The Gaussian density, measure and tail are
\[ \phi(t) = \frac{e^{-t^2/2}}{\sqrt{2\pi}}, \qquad Dt = \phi(t)\,dt, \qquad H(x) = \int_x^\infty Dt. \]""",
    r"\(lemma ": "A step marked as a lemma is one that SymPy cannot take; it names the built-in test that checks it.",
    r"this gives\n\\\[": "A value is rounded to the digits shown, which are confirmed.",
    r"Eq\.[~ ]\d": "An equation whose number has no round brackets is one of the work cited.",
}


@dataclass(frozen=True)
class Section:
    """Its title and its paragraphs, in LaTeX. `bookmark` is for a title that is more than words."""

    title: str
    parts: Sequence[str]
    bookmark: str = ""


def document(title: str, results: Sequence[Result], sections: Sequence[Section], front: Sequence[str] = ()) -> str:
    """A whole document, which needs no more than TeX Live's recommended packages. `front` precedes the sections."""
    body = [part for number, x in enumerate(sections, 1) for part in (_opening(number, x), *x.parts)]
    text = "\n".join([*front, *body])
    works = cited_in(text)
    start = [
        "\n".join([_PREAMBLE, *(rf"\citedas{{{x.key}}}{{{number}}}" for number, x in enumerate(works, 1))]),
        rf"\begin{{center}}\LARGE {title}\par\end{{center}}",
        _notation(results, text),
    ]
    front = [*front, _contents(sections), r"\clearpage"] if len(sections) >= _WORTH_CONTENTS else front
    end = [references(works) if works else "", "\\end{document}\n"]
    return "\n\n".join(filter(None, [*start, *front, *body, *end]))


def _opening(number: int, section: Section) -> str:
    return rf"\section{f'[{{{section.bookmark}}}]' * bool(section.bookmark)}{{{section.title}}}\label{{sec:{number}}}"


def _contents(sections: Sequence[Section]) -> str:
    lines = (rf"\listed{{{number}}}{{{x.title}}}" for number, x in enumerate(sections, 1))
    return "\n".join([r"\section*{Contents}", *lines])


def _notation(results: Sequence[Result], text: str) -> str:
    learning = {"": _LEARNING, **_OF_LEARNING} if any(map(_is_on_learning, results)) else {}
    return "\n".join(words for sign, words in (learning | _CONVENTIONS).items() if re.search(sign, text))


def _is_on_learning(result: Result) -> bool:
    """The letters of a potential mean what its author likes."""
    return isinstance(result.about, About) or not isinstance(internals(result).method, AtControl | AtEvent)
