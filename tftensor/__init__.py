"""Fast tensors of rank 0 to 4, with PyTorch's methods, over the C library libtensor.

>>> x = tft.arange(6.0).reshape(2, 3)
>>> (x @ x.T).sum().item()
83.0
"""

# isort: off
# fmt: off
from . import dtypes, errors, tftensor_core
from ._functions.creation import (
    arange, asarray, empty, from_numpy, full, manual_seed, ones, rand, randn, tensor, zeros,
)
from ._functions.elementwise import (
    abs, absolute, acos, acosh, add, addcdiv, addcmul, arccos, arccosh, arcsin, arcsinh, arctan,
    arctan2, arctanh, asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_invert,
    bitwise_left_shift, bitwise_not, bitwise_or, bitwise_right_shift, bitwise_xor, ceil, clamp,
    clip, conj, copysign, cos, cosh, div, divide, eq, equal, erf, exp, exp2, expm1, floor,
    floor_divide, ge, gelu, greater, greater_equal, gt, hypot, imag, isfinite, isinf, isnan, le,
    less, less_equal, log, log10, log1p, log2, logaddexp, logical_and, logical_not, logical_or,
    logical_xor, lt, maximum, minimum, mul, multiply, ne, neg, negative, nextafter, not_equal,
    positive, pow, real, reciprocal, relu, remainder, round, rsqrt, sigmoid, sign, signbit, sin,
    sinh, sqrt, square, sub, subtract, tan, tanh, true_divide, trunc, where,
)
from ._functions.fusion import fuse
from ._functions.products import addbmm, addmm, addmv, dot, matmul
from ._functions.reductions import (
    all, any, argmax, argmin, layer_norm, log_softmax, logsumexp, max, mean, min, prod, softmax,
    std, sum, var,
)
from ._functions.settings import (
    empty_cache, get_cache_limit, get_include, get_library_dir, get_num_threads, info, memory_stats,
    set_cache_limit, set_num_threads,
)
from ._tensor.tensor import Tensor
from .dtypes import (
    CShape, Dtype, bool, complex128, complex64, float32, float64, int16, int32, int64, int8,
    supported_dtypes, uint16, uint32, uint64, uint8,
)
from .errors import AxisError, FormatError, RankError, ShapeError
from .tftensor_core import (
    TensorType, Tensor_f32, Tensor_f64, Tensor_i16, Tensor_i32, Tensor_i64, Tensor_i8, Tensor_u16,
    Tensor_u32, Tensor_u64, Tensor_u8,
)
from ._functions.sorting import *  # noqa: F403
from ._gradients import *  # noqa: F403
from ._interop import *  # noqa: F403
from ._io import *  # noqa: F403
from ._tensor.options import MemoryFormat as _MemoryFormat
from ._tensor.tensor import _rebuild as _rebuild

__version__ = "1.0.0"

preserve_format = _MemoryFormat.preserve_format
contiguous_format = _MemoryFormat.contiguous_format
channels_last = _MemoryFormat.channels_last

__all__ = [
    "AxisError", "CShape", "Dtype", "FormatError", "RankError", "ShapeError", "Tensor",
    "TensorType", "Tensor_f32", "Tensor_f64", "Tensor_i16", "Tensor_i32", "Tensor_i64", "Tensor_i8",
    "Tensor_u16", "Tensor_u32", "Tensor_u64", "Tensor_u8", "abs", "absolute", "acos", "acosh",
    "add", "addbmm", "addcdiv", "addcmul", "addmm", "addmv", "all", "any", "arange", "arccos",
    "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin", "asarray",
    "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_invert",
    "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "bool",
    "ceil", "channels_last", "clamp", "clip", "complex128", "complex64", "conj",
    "contiguous_format", "copysign", "cos", "cosh", "div", "divide", "dot", "dtypes", "empty",
    "empty_cache", "eq", "equal", "erf", "errors", "exp", "exp2", "expm1", "float32", "float64",
    "floor", "floor_divide", "from_numpy", "full", "fuse", "ge", "gelu", "get_cache_limit",
    "get_include", "get_library_dir", "get_num_threads", "greater", "greater_equal", "gt", "hypot",
    "imag", "info", "int16", "int32", "int64", "int8", "isfinite", "isinf", "isnan", "layer_norm",
    "le", "less", "less_equal", "log", "log10", "log1p", "log2", "log_softmax", "logaddexp",
    "logical_and", "logical_not", "logical_or", "logical_xor", "logsumexp", "lt", "manual_seed",
    "matmul", "max", "maximum", "mean", "memory_stats", "min", "minimum", "mul", "multiply", "ne",
    "neg", "negative", "nextafter", "not_equal", "ones", "positive", "pow", "preserve_format",
    "prod", "rand", "randn", "real", "reciprocal", "relu", "remainder", "round", "rsqrt",
    "set_cache_limit", "set_num_threads", "sigmoid", "sign", "signbit", "sin", "sinh", "softmax",
    "sqrt", "square", "std", "sub", "subtract", "sum", "supported_dtypes", "tan", "tanh", "tensor",
    "tftensor_core", "true_divide", "trunc", "uint16", "uint32", "uint64", "uint8", "var", "where",
    "zeros",
]


def __getattr__(name: str) -> object:
    """The submodules are imported on first use, to keep `import tftensor` quick."""
    if name not in ("fft", "linalg", "nn", "optim", "ppx"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib

    return importlib.import_module(f"{__name__}.{name}")
