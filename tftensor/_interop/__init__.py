"""Working with other array libraries."""

import importlib
from typing import Any

from .._tensor.protocols import set_numpy_handlers
from . import adapters
from .after_import import after_import


def _load_numpy_calls() -> Any:
    """On NumPy's first call, to keep `import tftensor` quick."""
    calls = importlib.import_module(f"{__name__}.numpy_calls")
    set_numpy_handlers(calls.ufuncs.call, calls.functions.call)
    return calls


set_numpy_handlers(
    lambda *call: _load_numpy_calls().ufuncs.call(*call),
    lambda *call: _load_numpy_calls().functions.call(*call),
)
after_import(adapters.BY_MODULE)
