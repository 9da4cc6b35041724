"""The allow-list: what each name in a checkpoint stands for, and how its tensors are made."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import dtypes
from ..._base import result
from ..._native import memory
from ..._native.storage import restride
from ..._ops.conversion import has_numpy_twin
from ..._tensor import Tensor
from ...dtypes import Dtype
from ...errors import FormatError
from .. import float8
from ..elements import is_count, stored_size
from . import plain_values
from .plain_values import expect
from .unpickler import MOST_DEPTH, Unpickler, levels
from .vocabulary import SAFE_GLOBALS, STORAGE_CLASSES, UNTYPED_STORAGE, Dialect

Bytes = np.ndarray[Any, Any]
ReadStorage = Callable[[str, int], Bytes]  # from a key and a number of bytes

_FLOAT8_CODES = {
    "float8_e4m3fn": "F8_E4M3", "float8_e5m2": "F8_E5M2", "float8_e4m3fnuz": "F8_E4M3FNUZ",
    "float8_e5m2fnuz": "F8_E5M2FNUZ", "float8_e8m0fnu": "F8_E8M0",
}  # fmt: skip


class RefusedGlobalError(FormatError, pickle.UnpicklingError):
    """The latter is what code written for PyTorch catches."""


@dataclass(frozen=True, eq=False, repr=False)
class _Name:
    """A global that serves to build something else. A pickle can do nothing with it but that."""

    name: str
    function: Callable[..., Any] | None = None
    storage_of: Dtype | None = None
    float8_code: str | None = None


@dataclass(eq=False, repr=False)
class _Storage:
    data: Bytes
    dtype: Dtype
    location: str
    read_as: Any = None
    elements: Tensor | None = None


@dataclass(frozen=True, eq=False, repr=False)
class _Part:
    """What a persistent id stands for. Only old files name less than a whole storage."""

    storage: _Storage
    start: int = 0
    count: int | None = None
    name = "a storage"


def _check_window(start: Any, shape: Any, strides: Any, available: int) -> None:
    count = stored_size(shape)
    if len(strides) != len(shape) or not all(map(is_count, (start, *strides))):
        raise FormatError(f"a tensor of shape {shape} has an invalid offset or strides")
    last = start + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
    if count and last >= available:
        raise FormatError(
            f"a tensor of shape {shape}, strides {strides} and offset {start} reaches beyond the "
            f"{available} elements of its storage"
        )


def _counts(values: Any) -> tuple[int, ...]:
    if not isinstance(values, tuple | list):
        raise TypeError(f"found a {type(values).__name__} where a shape belongs")
    return tuple([expect(value, int) for value in values])


def _flat(data: Bytes, dtype: Dtype) -> Tensor:
    if dtype.kind == "b" and data.max(initial=0) > 1:
        np.minimum(data, 1, out=data)
    bits = data.view(dtype.dtype if has_numpy_twin(dtype) else np.uint16)
    return result(memory.wrap_numpy(bits, dtype, exclusive=True))


class Rebuilder:
    """The `Rules` of a checkpoint's pickle."""

    def __init__(self, dialect: Dialect, encoding: str = "utf-8") -> None:
        self._dialect, self.encoding = dialect, encoding
        self._trusted = dict(SAFE_GLOBALS)
        self._trusted_ids = set(map(id, self._trusted.values()))
        self._storages: dict[str, _Storage] = {}
        self._resolved: dict[tuple[int, bool, bool], Tensor] = {}

    def load(self, stream: Any, read_storage: ReadStorage) -> Any:
        self._read_storage = read_storage
        try:
            content = Unpickler(self, self.encoding).load(stream)
        finally:
            self._storages.clear()
            self._resolved.clear()
        for depth, level in enumerate(levels(content)):
            if depth > MOST_DEPTH:
                raise FormatError(f"its containers nest more than {MOST_DEPTH} deep")
            for item in level:
                if type(item) in (_Name, _Part):
                    raise FormatError(f"it holds {item.name} on its own, which is not supported")
        return content

    def find(self, name: str) -> Any:
        name = plain_values.modern_name(name)
        if name in _NAMES:
            return _NAMES[name]
        if name in _DTYPES:
            return self._dialect.dtype_for(_DTYPES[name])
        if name in _METHODS:
            return _Name(name, getattr(self, _METHODS[name]))
        if name in self._trusted:
            return self._trusted[name]
        raise RefusedGlobalError(
            f"the global {name[:200]!r} was refused, since a file may never run code, even with "
            "weights_only=False. If you trust it, pass it to "
            "tftensor.torch.serialization.add_safe_globals"
        )

    def is_trusted(self, cls: Any) -> bool:
        return id(cls) in self._trusted_ids

    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        if type(function) is _Name and function.function:
            return function.function(*arguments)
        if not self.is_trusted(function):
            raise TypeError(f"a {type(function).__name__} cannot be called")
        return function(*arguments)

    def create(self, cls: Any, arguments: tuple[Any, ...]) -> Any:
        if self.is_trusted(cls):
            return cls.__new__(cls, *arguments)
        return self.call(cls, arguments)

    def set_state(self, target: Any, state: Any) -> None:
        is_numpy = isinstance(target, np.ndarray | np.dtype)  # whose state is checked regardless
        if is_numpy or not self.is_trusted(type(target)):
            plain_values.set_state(target, state)
        elif hasattr(type(target), "__setstate__"):
            target.__setstate__(state)
        else:
            attributes, slots = state if type(state) is tuple else (state, {})
            if attributes:
                vars(target).update(expect(attributes, dict))
            for name, value in expect(slots, dict).items():
                setattr(target, name, value)

    def persistent(self, identity: Any) -> Any:
        match expect(identity, tuple):
            case ("module", cls, _, _):  # an old file keeps the source of a class, for a warning
                return cls
            case ("storage", _Name(storage_of=Dtype() as dtype), str(key), str(place), n, *part):
                if not is_count(n):
                    raise FormatError("the size of a storage is not a count")
                if key not in self._storages:
                    data = self._read_storage(key, n * dtype.itemsize)
                    self._storages[key] = _Storage(data, dtype, place)
                storage = self._storages[key]
                if n == 0:  # PyTorch gives empty storages of any dtype one key
                    storage = _Storage(storage.data[:0], dtype, place)
                if storage.dtype is not dtype or storage.data.size != n * dtype.itemsize:
                    raise FormatError(f"the storage {key[:40]!r} has two dtypes or sizes")
                if not part or part[0] is None:
                    return _Part(storage)
                start, count = _counts(expect(part[0], tuple)[1:])
                _check_window(start, (count,), (1,), n)
                return _Part(storage, start, count)
        raise FormatError("a persistent id does not describe a storage")

    def _elements(self, storage: _Storage, dtype: Any) -> Tensor:
        """All the tensors of a storage are views of one, so that a write to any reaches fusion."""
        if storage.elements is None:
            if type(dtype) is _Name and dtype.float8_code:
                widened = float8.values_of(dtype.float8_code)[storage.data]
                flat = _flat(widened.view(np.uint8), dtypes.float32)
            elif isinstance(dtype, Dtype):
                flat = _flat(storage.data, _DTYPES[f"torch.{dtype.name}"])
            else:
                raise TypeError(f"found a {type(dtype).__name__} where a dtype belongs")
            storage.read_as = dtype
            storage.elements = self._dialect.placed(flat, storage.location)
        elif type(dtype) is not type(storage.read_as) or dtype != storage.read_as:
            raise FormatError("a storage is read as two dtypes")
        return storage.elements

    def _with_flags(self, flat: Tensor, flags: Any) -> Tensor:
        """PyTorch conjugates and negates lazily, and saves the elements as they were."""
        if unknown := len(expect(flags, dict).keys() - {"conj", "neg"}):
            raise FormatError(f"a tensor has {unknown} unknown flags")
        key = id(flat), flags.get("conj") is True, flags.get("neg") is True
        if key not in self._resolved:
            flat = flat.conj() if key[1] else flat
            self._resolved[key] = -flat if key[2] else flat
        return self._resolved[key]

    def _tensor_v3(
        self, part: Any, start: Any, shape: Any, strides: Any, requires_grad: Any, hooks: Any,
        dtype: Any, flags: Any = None,
    ) -> Tensor:  # fmt: skip
        flat = self._elements(expect(part, _Part).storage, dtype)
        shape, strides = _counts(shape), _counts(strides)
        _check_window(start, shape, strides, flat.numel() if part.count is None else part.count)
        if 0 in shape:
            handle = flat.new_empty(shape)._handle
        else:
            if flags is not None:
                flat = self._with_flags(flat, flags)
            # The stride of an axis of one is unchecked, and might overflow.
            strides = tuple([min(step, flat.numel()) for step in strides])
            handle = restride(flat._handle, part.start + start, shape, strides)
        return self._as_leaf(result(handle, self._dialect.tensor), requires_grad)

    def _tensor(
        self, part: Any, start: Any, shape: Any, strides: Any, requires_grad: Any = False,
        hooks: Any = None, flags: Any = None,
    ) -> Tensor:  # fmt: skip
        dtype = expect(part, _Part).storage.dtype
        return self._tensor_v3(part, start, shape, strides, requires_grad, hooks, dtype, flags)

    def _as_leaf(self, tensor: Tensor, requires_grad: Any) -> Tensor:
        if expect(requires_grad, bool) and tensor.dtype.kind not in "fc":
            raise FormatError(f"a tensor of {tensor.dtype.name} cannot require a gradient")
        return tensor.requires_grad_() if requires_grad else tensor

    def _with_attributes(self, tensor: Any, state: Any) -> Any:
        """tftensor's own tensors have no room for them."""
        if self.is_trusted(type(tensor)) and state:
            self.set_state(tensor, state)
        elif state is not None and hasattr(tensor, "__dict__"):
            plain_values.set_attributes(tensor, state)
        return tensor

    def _parameter(
        self, data: Any, requires_grad: Any = True, hooks: Any = None, state: Any = None
    ) -> Any:
        if not isinstance(data, Tensor):
            raise TypeError(f"a parameter holds a {type(data).__name__}")
        parameter = self._dialect.parameter(data.detach(), False)
        return self._with_attributes(self._as_leaf(parameter, requires_grad), state)

    def _from_type(self, function: Any, cls: Any, arguments: Any, state: Any) -> Any:
        if type(function) is not _Name or function.function not in (self._tensor, self._tensor_v3):
            raise TypeError("a subclass of Tensor is not made of a tensor")
        tensor = self.call(function, expect(arguments, tuple))
        if cls is not _NAMES["torch.Tensor"]:
            if not self.is_trusted(cls) or not issubclass(cls, Tensor):
                raise TypeError("the class of a tensor is no subclass of Tensor")
            tensor = cls._around(tensor._handle).requires_grad_(tensor.requires_grad)
        return self._with_attributes(tensor, state)

    def _size(self, dims: Any) -> Any:
        return self._dialect.size(_counts(dims))

    def _device(self, kind: Any, index: Any = None) -> Any:
        name = expect(kind, str) if index is None else f"{expect(kind, str)}:{expect(index, int)}"
        return self._dialect.device_for(name)


_DTYPES = {f"torch.{dtype.name}": dtype for dtype in dtypes.supported_dtypes}
_METHODS = {
    "torch._utils._rebuild_tensor": "_tensor",
    "torch._utils._rebuild_tensor_v2": "_tensor",
    "torch._utils._rebuild_tensor_v3": "_tensor_v3",
    "torch._utils._rebuild_parameter": "_parameter",
    "torch._utils._rebuild_parameter_with_state": "_parameter",
    "torch.nn.parameter.Parameter": "_parameter",
    "torch._tensor._rebuild_from_type_v2": "_from_type",
    "torch.Size": "_size",
    "torch.device": "_device",
}
_NAMES = {
    entry.name: entry
    for entry in (
        *(_Name(name, function) for name, function in plain_values.CONSTRUCTORS.items()),
        *(_Name(f"torch.{name}", float8_code=code) for name, code in _FLOAT8_CODES.items()),
        *(
            _Name(f"{module}.{name}", storage_of=dtype)
            for dtype, name in STORAGE_CLASSES.items()
            for module in ("torch", "torch.cuda")
        ),
        _Name(UNTYPED_STORAGE, storage_of=dtypes.uint8),
        _Name("torch.Tensor"),
    )
}
