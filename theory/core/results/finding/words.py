"""Words as a search compares them, so that case, accents, hyphens, plurals and American spelling do not matter."""

import re
import unicodedata

_LONGEST = 200  # characters of a query that are read
_SPELLINGS = (("on line", "online"), ("iz", "is"), ("neighbour", "neighbor"), ("oe", "o"))


def words(text: str) -> tuple[str, ...]:
    """The words of a text. A Greek letter is its name."""
    letters = (x for x in unicodedata.normalize("NFKD", text).casefold() if not unicodedata.combining(x))
    spelt = "".join(f" {unicodedata.name(x).split()[-1].lower()} " if "α" <= x <= "ω" else x for x in letters)
    plain = " ".join(re.findall(r"[^\W_]+", re.sub(r"['’]s\b", "", spelt)))
    for other, ours in _SPELLINGS:
        plain = plain.replace(other, ours)
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in plain.split())


def typed(query: str) -> tuple[str, ...]:
    return words(query[:_LONGEST])


def phrases(text: str) -> list[str]:
    """The items of a list that is written with commas."""
    return [phrase.strip() for phrase in text.split(",")]
