"""Working with other array libraries."""

from .._tensor.protocols import set_numpy_handlers
from . import adapters, numpy_functions, numpy_ufuncs
from . import numpy_arranging as numpy_arranging  # these three fill the table of functions
from . import numpy_computing as numpy_computing
from . import numpy_reductions as numpy_reductions
from .after_import import after_import
from .from_dlpack import from_dlpack

__all__ = ["from_dlpack"]

set_numpy_handlers(numpy_ufuncs.call, numpy_functions.call)
after_import(adapters.BY_MODULE)
