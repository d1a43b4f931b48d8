import sympy

from theory import Average, t
from theory.core.symbolic.root import Root


def test_renaming_keeps_nested_variables_apart():
    x, y = sympy.symbols("x y", positive=True)
    root = Root(Average(sympy.tanh(sympy.sqrt(x) * t) ** 2, t) - y, x, 0, sympy.oo)
    (inner,) = root.as_dummy().atoms(Average)
    assert len(inner.free_symbols) == 1
    assert (root * t).is_polynomial(t)
