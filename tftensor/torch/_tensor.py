"""The dialect's tensor: tftensor's, but for what PyTorch does otherwise."""

from __future__ import annotations

import copy
import functools
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .. import _tensor as core
from .. import dtypes
from .._base import Tensor as TensorBase
from .._base import result
from .._devices import device_of
from .._native import memory, storage
from .._native.handle import Handle
from .._native.marshal import as_dtype, default_dtype
from .._ops import importing, pickling
from .._ops.creation import empty
from .._ops.views import in_class
from ..autograd import _state
from ..autograd._views import node_of
from . import _indexing, _printing, _types
from ._method_tables import add_methods
from ._missing import missing
from ._types import DTYPES, Size, device_name

if TYPE_CHECKING:
    from typing_extensions import Self

# The words in the names of PyTorch's classes for each dtype, such as FloatTensor.
TYPE_WORDS = {
    "float32": "Float", "float64": "Double", "float16": "Half", "bfloat16": "BFloat16",
    "uint8": "Byte", "int8": "Char", "int16": "Short", "int32": "Int", "int64": "Long",
    "bool": "Bool", "complex64": "ComplexFloat", "complex128": "ComplexDouble",
}  # fmt: skip


_REFLECTED = {
    np.add: "__radd__", np.subtract: "__rsub__", np.multiply: "__rmul__", np.divide: "__rtruediv__",
    np.floor_divide: "__rfloordiv__", np.remainder: "__rmod__", np.power: "__rpow__",
    np.matmul: "__rmatmul__", np.equal: "__eq__", np.not_equal: "__ne__", np.less: "__gt__",
    np.less_equal: "__ge__", np.greater: "__lt__", np.greater_equal: "__le__",
}  # fmt: skip


@functools.cache
def _device_of(number: int) -> _types.device:
    return _types.device(device_of(number))


def own(handle: Handle) -> Any:
    """A tensor of this dialect, with no history."""
    return result(handle, Tensor)


def constructed(arguments: tuple[Any, ...], dtype: dtypes.Dtype, device: Any) -> Any:
    """What the old constructors make: of sizes an empty tensor, and of data a cast."""
    first, dtype = arguments[0] if arguments else 0, as_dtype(dtype)
    if isinstance(first, TensorBase) and len(arguments) == 1:
        return as_dialect(first)
    if isinstance(first, Size) or not isinstance(first, list | tuple | range | np.ndarray):
        return own(empty(first, *arguments[1:], dtype=dtype, device=device_name(device))._handle)
    if isinstance(first, np.ndarray):
        return own(importing.share(first)).to(dtype=dtype, device=device)
    return own(importing.copy(as_numbers(first), dtype, device_name(device)))


def as_numbers(nest: Any) -> Any:
    """In lists, a tensor of one element counts as a number."""
    if isinstance(nest, TensorBase):
        return nest.item() if nest.numel() == 1 else nest.tolist()
    if isinstance(nest, list | tuple) and not {int, float}.issuperset(map(type, nest)):
        return [as_numbers(item) for item in nest]
    return nest


class Tensor(core.Tensor, dialect=True):
    """`Tensor(data)` has the default dtype, and `Tensor(2, 3)` has that shape and is not set."""

    __module__ = "tftensor.torch"
    __array_priority__ = 1000.0
    layout: ClassVar[_types.layout] = _types.strided
    is_sparse = is_quantized = is_nested = is_meta = is_mps = is_xpu = False

    def __init_subclass__(cls, dialect: bool | None = None) -> None:
        """Results keep a subclass, unless it derives from one that opted out, as Parameter does."""
        if dialect is None:
            dialect = all(
                base._dialect is base for base in cls.__bases__ if issubclass(base, Tensor)
            )
        super().__init_subclass__(dialect=dialect)

    def __new__(cls, *arguments: Any, device: Any = None, **options: Any) -> Any:
        if hasattr(cls, "__torch_function__") or hasattr(cls, "__torch_dispatch__"):
            raise missing(f"__torch_function__, which {cls.__name__} defines")
        if cls.__init__ is not Tensor.__init__ and cls._dialect is not cls:
            return object.__new__(cls)  # its __init__ gives it its elements
        if options and cls.__init__ is Tensor.__init__:
            raise TypeError(f"Tensor: does not take {', '.join(options)}; use torch.tensor")
        return constructed(arguments, default_dtype(0.0), device).as_subclass(cls)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """`__new__` has done the work, since that is what subclasses override."""

    def as_subclass(self, cls: Any) -> Any:
        """A view with its history, as an instance of that class."""
        if hasattr(cls, "__torch_function__"):
            raise missing(f"__torch_function__, which {cls.__name__} defines")
        return in_class(self, cls)

    @staticmethod
    def _make_subclass(cls: Any, data: Tensor, require_grad: bool = False) -> Any:
        return as_dialect(data.detach()).as_subclass(cls).detach_().requires_grad_(require_grad)

    def new(self, *arguments: Any, device: Any = None) -> Any:
        """As the constructor, in this dtype and on this device."""
        return constructed(arguments, self._layout.dtype, self.device if device is None else device)

    # ---- Facts ----

    @property
    def shape(self) -> Size:
        return tuple.__new__(Size, (self._known or self._layout).shape)

    @property
    def dtype(self) -> _types.dtype:
        return DTYPES[(self._known or self._layout).dtype.c_api_value]

    @property
    def device(self) -> _types.device:
        return _device_of((self._known or self._layout).device)

    @property
    def is_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def retains_grad(self) -> bool:
        return self.grad_fn is not None and self.grad_fn.owner is not None

    def size(self, dim: int | None = None) -> Any:  # type: ignore[override]
        """The shape, or one dim of it."""
        return self.shape if dim is None else (self._known or self._layout).shape[dim]

    def stride(self, dim: int | None = None) -> Any:
        return tuple(self.strides) if dim is None else self.strides[dim]

    def storage_offset(self) -> int:
        return storage.offset(self._handle)

    def data_ptr(self) -> int:
        if not self.is_cpu:
            raise missing(f"data_ptr on {self.device}")
        return int(memory.export_numpy(self._handle).ctypes.data)

    def element_size(self) -> int:
        return self.itemsize

    def get_device(self) -> int:
        return -1 if self.is_cpu else self.device.index or 0

    def type(self, dtype: Any = None, non_blocking: bool = False) -> Any:
        """Its class's old name, or a cast to a dtype, such a class or such a name."""
        if dtype is None:
            return f"torch.{'cuda.' * self.is_cuda}{TYPE_WORDS[self.dtype.name]}Tensor"
        if isinstance(dtype, dtypes.Dtype):
            return self.to(dtype)
        if dtype is Tensor:
            return self.to("cpu", default_dtype(0.0))
        name = getattr(dtype, "type_name", dtype)
        for dtype_name, word in TYPE_WORDS.items():
            if name in (f"torch.{word}Tensor", f"torch.cuda.{word}Tensor"):
                return self.to(
                    "cuda" if "cuda" in name else "cpu",
                    DTYPES[getattr(dtypes, dtype_name).c_api_value],
                )
        raise ValueError(f"type: {dtype!r} is no type of tensor")

    @property
    def data(self) -> core.Tensor:
        """`detach()`. Assigning to it points this tensor at other memory."""
        return self.detach()

    @data.setter
    def data(self, values: core.Tensor) -> None:
        if not isinstance(values, TensorBase):
            raise TypeError(f"data: needs a tensor, not {type(values).__name__}")
        if self.is_leaf:
            _state.replace_values(self, values)
        else:  # its history stays, and with that its layout
            node, fresh = node_of(self), self.detach().clone().copy_(values.detach())
            self._adopt(fresh._handle)._node = node

    @property
    def mH(self) -> Any:
        return self.adjoint()

    H = mH

    def to_sparse(self) -> core.Tensor:
        """There are no sparse tensors, so this is a dense copy."""
        return self.clone()

    def to_dense(self) -> Self:
        return self

    # ---- As Python's and NumPy's objects ----

    __getitem__ = _indexing.get_item
    __setitem__ = _indexing.set_item
    __repr__ = _printing.to_text
    __hash__ = object.__hash__

    def __reversed__(self) -> Any:
        return self.flip(0) if self.ndim else self

    def __bool__(self) -> bool:
        if self.numel() != 1:
            raise RuntimeError(f"the truth of a tensor of {self.numel()} values is ambiguous")
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())  # type: ignore[arg-type]

    def __float__(self) -> float:
        return float(self.item())  # type: ignore[arg-type]

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.numel() != 1 or self.dtype.kind not in "biu":
            raise TypeError(f"an index is one integer, not {self.dtype} of shape {self.shape}")
        return int(self)

    def __copy__(self) -> Any:
        """It shares the memory."""
        twin = self._make_subclass(type(self), self, self.requires_grad)
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = pickling.duplicate(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        values = result(self._handle)  # in tftensor's own class, whose pickle is released
        return _rebuild, (type(self), values, self.requires_grad), vars(self) or None

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return result(
            importing.share(np.asarray(array, np.uint8 if array.dtype == bool else None)), self
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        """PyTorch's tensors take no part in NumPy's dispatch, so NumPy computes.

        But NumPy's operators come here too, where they would have given way to a tensor's own.
        """
        reflected = _REFLECTED.get(ufunc) if method == "__call__" and not options else None
        if reflected and not isinstance(inputs[0], TensorBase):
            first = np.asarray(inputs[0])[()]  # a scalar may have become an array on its way here
            if (made := getattr(self, reflected)(first)) is not NotImplemented:
                return made
        for name in options.keys() & {"out"}:
            options[name] = tuple(map(np.asarray, options[name]))
        arrays = [np.asarray(x) if isinstance(x, TensorBase) else x for x in inputs]
        made = getattr(ufunc, method)(*arrays, **options)
        return made if "out" in options or ufunc.nout > 1 else self.__array_wrap__(made)

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return getattr(func, "_implementation", func)(*args, **kwargs)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _rebuild(cls: type[Tensor], values: Tensor, requires_grad: bool) -> Tensor:
    """Stored pickles call this as `tftensor.torch._rebuild`."""
    return cls._around(values._handle).requires_grad_(requires_grad)


_rebuild.__module__ = "tftensor.torch"


def as_dialect(x: Any) -> Tensor:
    """The same memory and history in this dialect."""
    return x if isinstance(x, Tensor) else in_class(x, Tensor)


add_methods(Tensor)
