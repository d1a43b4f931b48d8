"""A notebook shows the passages of the terminal, and a user's text as text."""

import re

import sympy

from theory import hebb
from theory.core import Derivation, latex
from theory.core.printing.markdown import portable


def test_the_steps_have_the_numbers_of_the_terminal():
    derivation = hebb.nu.derivation
    starts = [
        re.findall(r"^ ?(\d+)\. (\w+)", text, re.MULTILINE) for text in (repr(derivation), derivation._repr_markdown_())
    ]
    assert starts[0] == starts[1] and len(starts[0]) > 3


def test_words_are_not_read_as_markup():
    derivation = Derivation()
    derivation.say(r"The *rate* <b> of a_b, [1](x), costs \$5 or 5\% of $x_1 * y_1$.")
    expected = r"1. The \*rate\* \<b\> of a\_b, \[1\](x), costs <span>\$</span>5 or 5% of $x_1 * y_1$."
    assert derivation._repr_markdown_() == expected


def test_a_name_has_no_command_inside_its_text():
    source = latex.formula(sympy.Symbol("größe_% η\\") ** 2)
    assert portable(source) == r"{\text{größe}\_\%\text{ }{\eta}\backslash }^{2}"
    assert portable(r"x \text{ if } y") == r"x \text{ if } y"
