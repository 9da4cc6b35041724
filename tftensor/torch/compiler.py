"""What code asks of PyTorch's compiler, or tells it, while it runs eagerly."""

from ._missing import missing_names, unchanged
from .jit import is_scripting

is_compiling = is_dynamo_compiling = is_exporting = is_scripting
disable = allow_in_graph = assume_constant_result = unchanged

__getattr__ = missing_names(__name__)
