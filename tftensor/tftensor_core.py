"""The typed classes. Each fixes the dtype of its constructors; one implementation serves all.

>>> t = tft.Tensor_f32([1, 2, 3, 4], [2, 2])
>>> t.dtype, isinstance(t.sum(), tft.Tensor_f32), isinstance(t.argmax(), tft.Tensor_i64)
(tftensor.float32, True, True)
"""

from . import dtypes
from ._tensor import Tensor

__all__ = [
    "TensorType",
    "Tensor_f32",
    "Tensor_f64",
    "Tensor_u8",
    "Tensor_u16",
    "Tensor_u32",
    "Tensor_u64",
    "Tensor_i8",
    "Tensor_i16",
    "Tensor_i32",
    "Tensor_i64",
]

TensorType = Tensor


class _ByDtype(type):
    """Every tensor of a typed class's dtype is an instance of it, however it was made."""

    def __instancecheck__(cls, instance: object) -> bool:
        dtype = vars(cls).get("_class_dtype")  # a user's subclass has none of its own
        if dtype is None:
            return super().__instancecheck__(instance)
        return isinstance(instance, Tensor) and instance.dtype == dtype


class Tensor_f32(Tensor, metaclass=_ByDtype):
    """Tensors of float32."""

    __slots__ = ()
    _class_dtype = dtypes.float32


class Tensor_f64(Tensor, metaclass=_ByDtype):
    """Tensors of float64."""

    __slots__ = ()
    _class_dtype = dtypes.float64


class Tensor_u8(Tensor, metaclass=_ByDtype):
    """Tensors of uint8."""

    __slots__ = ()
    _class_dtype = dtypes.uint8


class Tensor_u16(Tensor, metaclass=_ByDtype):
    """Tensors of uint16."""

    __slots__ = ()
    _class_dtype = dtypes.uint16


class Tensor_u32(Tensor, metaclass=_ByDtype):
    """Tensors of uint32."""

    __slots__ = ()
    _class_dtype = dtypes.uint32


class Tensor_u64(Tensor, metaclass=_ByDtype):
    """Tensors of uint64."""

    __slots__ = ()
    _class_dtype = dtypes.uint64


class Tensor_i8(Tensor, metaclass=_ByDtype):
    """Tensors of int8."""

    __slots__ = ()
    _class_dtype = dtypes.int8


class Tensor_i16(Tensor, metaclass=_ByDtype):
    """Tensors of int16."""

    __slots__ = ()
    _class_dtype = dtypes.int16


class Tensor_i32(Tensor, metaclass=_ByDtype):
    """Tensors of int32."""

    __slots__ = ()
    _class_dtype = dtypes.int32


class Tensor_i64(Tensor, metaclass=_ByDtype):
    """Tensors of int64."""

    __slots__ = ()
    _class_dtype = dtypes.int64
