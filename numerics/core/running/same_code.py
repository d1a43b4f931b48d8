"""Making sure that a worker runs the same code as its caller.

What a user's importable file defines travels by name. A worker may have imported that file before or after an edit,
and never sees a value that the caller has since assigned in it.
"""

import functools
import sys
from typing import Any, NamedTuple

from ..saving.bytecode import Uses
from ..saving.fingerprint import Description, explored


class OtherCode(ValueError):
    """A worker's copy of a user's file differs from the caller's."""


class Imports(NamedTuple):
    known: Uses
    texts: tuple[tuple[str, str, str], ...]  # module, name and description


def imports_of(value: Any) -> Imports:
    found = explored(value)
    afresh = Description(found.known)
    return Imports(found.known, tuple((*place, afresh.text(x)) for place, x in found.imports.items()))


@functools.lru_cache(maxsize=16)  # once is enough, and later trials may leave traces
def require_same(imports: Imports) -> None:
    here = Description(imports.known)
    for module, name, text in imports.texts:
        if module in sys.modules and here.text(getattr(sys.modules[module], name, None)) != text:
            raise OtherCode(
                f"{module}.{name}, or something it uses, is not the same on a worker, which imports {module} by "
                "itself. If that file was edited, or earlier calls changed its values, reload it here and restart any "
                "Dask workers. Pass a setting chosen at run time through functools.partial"
            )
