"""Docstrings and captions as Markdown."""

import re


def escaped(text: str) -> str:
    """Code in backticks and mathematics in dollars stay as they are. Elsewhere `w**2` and `<` are no markup."""
    return re.sub(r"(`[^`]+`|\$[^$]+\$)|[*<$]", lambda found: found[1] or f"\\{found[0]}", text)
