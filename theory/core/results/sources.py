"""Citations, and the record of a slip in a source."""

from dataclasses import dataclass


def lecture(where: str) -> str:
    """Cite C. Van den Broeck, Statistical physics of learning from examples: a brief introduction."""
    return f"Van den Broeck (1994), {where}"


def chapter(where: str) -> str:
    """Cite A. Engel and C. Van den Broeck, Statistical Mechanics of Learning, chapter 1."""
    return f"Engel and Van den Broeck (2001), {where}"


def our_reading(where: str) -> str:
    """Cite a topic that the lecture names without giving a model."""
    return f"{lecture(where)} names the topic; the model is our reading"


@dataclass(frozen=True)
class Erratum:
    """A printed form, the correct one, and the name of the claim that shows the difference."""

    where: str
    printed: str
    correct: str
    explanation: str
    claim: str

    def __str__(self) -> str:
        return f"{self.where}: printed {self.printed}, computed {self.correct}. {self.explanation}"
