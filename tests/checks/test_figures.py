"""What a figure computes for itself agrees with the theory that it shows."""

import numpy as np
import pytest

from checks.figures.sk import _almeida_thouless
from theory import sk


@pytest.mark.filterwarnings("ignore::theory.ValidityWarning")  # rounding may put a point just past the line
def test_the_drawn_de_almeida_thouless_line_is_where_the_replicon_vanishes():
    fields = np.array([0.01, 0.05, 0.2, 0.5])
    assert sk.replicon(1 / _almeida_thouless(fields), h=fields) == pytest.approx(np.zeros(4), abs=1e-6)
