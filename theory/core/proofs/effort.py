"""How hard one attempt at a proof works."""

import math
from dataclasses import dataclass

from ..errors import PrecisionError


class Undecided(PrecisionError):
    """A step that failed, and that more precision may yet carry."""


@dataclass(frozen=True)
class Effort:
    """An attempt aims at `bits` bits, and can afford to lose `spare` more to cancellation."""

    bits: int
    spare: int = 0

    @property
    def precision(self) -> int:
        return self.bits + self.spare + 24

    @property
    def digits(self) -> int:
        """Of the start of a root."""
        return math.ceil(self.bits * math.log10(2))

    @property
    def isolation(self) -> int:
        """A root is shown to be the only one within ten to the minus this, relative to its size."""
        return 10 + 2 * self.spare // 7

    @property
    def rough(self) -> "Effort":
        """For what is evaluated over the box around a root, whose width leaves no more bits."""
        return Effort(30 + self.spare // 2, self.spare + 16)
