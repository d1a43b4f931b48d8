"""Docstrings and captions as Markdown."""

import re

from theory.core import plain_formulas


def escaped(text: str) -> str:
    """Code in backticks and mathematics in dollars stay as they are. Elsewhere `w**2` and `<` are no markup."""
    return re.sub(r"(`[^`]+`|\$[^$]+\$)|[*<$]", lambda found: found[1] or f"\\{found[0]}", text)


def typeset(text: str) -> str:
    """Plain text, with its names as code and its formulas, such as 3/(2 alpha), as mathematics."""
    parts = enumerate(plain_formulas.NAME.split(text))
    return "".join(f"`{x.strip('`')}`" if i % 2 else plain_formulas.with_formulas(x, escaped) for i, x in parts)
