"""PyTorch's objects for shapes, dtypes, devices and layouts."""

from __future__ import annotations

import math
import operator
from dataclasses import astuple
from types import SimpleNamespace
from typing import Any

from .. import dtypes
from .._devices import Device
from .._native.marshal import as_dtype
from .._ops import data_types
from ._missing import missing


class Size(tuple[int, ...]):
    """A shape. Its slices and sums are shapes too."""

    __slots__ = ()
    __module__ = "tftensor.torch"

    def __new__(cls, dims: Any = ()) -> Size:
        return tuple.__new__(cls, map(operator.index, dims))

    def numel(self) -> int:
        """The product of the dims."""
        return math.prod(self)

    def __getitem__(self, key: Any) -> Any:
        found = tuple.__getitem__(self, key)
        return found if type(found) is int else tuple.__new__(Size, found)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, tuple):
            return NotImplemented
        return Size((*self, *other))

    def __radd__(self, other: Any) -> Any:
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: Any) -> Size:
        return Size(tuple(self) * count)

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


class dtype(dtypes.Dtype):
    """An element type. It equals tftensor's own, and nothing else."""

    __module__ = "tftensor.torch"
    __hash__ = dtypes.Dtype.__hash__

    @property
    def is_floating_point(self) -> bool:
        return self.kind == "f"

    @property
    def is_complex(self) -> bool:
        return self.kind == "c"

    @property
    def is_signed(self) -> bool:
        return self.kind in "ifc"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, dtypes.Dtype) and self.c_api_value == other.c_api_value

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    __str__ = __repr__


DTYPES = {each.c_api_value: dtype(*astuple(each)) for each in dtypes.supported_dtypes}
for _each in dtypes.supported_dtypes:
    vars(DTYPES[_each.c_api_value]).update(vars(_each))  # the cached properties, which take locks

_ALIASES = {
    "half": "float16", "float": "float32", "double": "float64", "short": "int16", "int": "int32",
    "long": "int64", "cfloat": "complex64", "cdouble": "complex128",
}  # fmt: skip
DTYPES_BY_NAME = {each.name: each for each in DTYPES.values()}
DTYPES_BY_NAME |= {alias: DTYPES_BY_NAME[name] for alias, name in _ALIASES.items()}


def own_dtype(spec: Any) -> dtype:
    return DTYPES[as_dtype(spec).c_api_value]


class device(Device):
    """A place for tensors, which need not be there. It equals its name too."""

    __slots__ = ()
    __module__ = "tftensor.torch"
    __hash__ = str.__hash__

    def __new__(cls, type: str | int, index: int | None = None) -> device:
        name = f"cuda:{type}" if isinstance(type, int) else str(type)
        name = name if index is None else f"{name}:{operator.index(index)}"
        kind, colon, number = name.partition(":")
        if kind not in ("cpu", "cuda", "opencl", "mps", "xpu", "meta") or (
            colon and not number.isdigit()
        ):
            raise RuntimeError(f"{name!r} does not name a device")
        return str.__new__(cls, name)

    @property
    def index(self) -> int | None:  # type: ignore[override]
        """Which one of its type, if the name says."""
        number = self.partition(":")[2]
        return int(number) if number else None

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return device, (str(self),)

    def __enter__(self) -> device:
        set_default_device(self)
        return self

    def __exit__(self, *exception: object) -> None:
        """The default device never changed."""


def set_default_device(place: Any) -> None:
    """The default is the CPU, and cannot be changed."""
    if place is not None and device(place).type != "cpu":
        raise missing(f"a default device other than the CPU, such as {place}; pass device=")


def device_name(place: Any) -> str | None:
    """As the core takes it."""
    if place is None or place == "cpu":
        return place and "cpu"
    found = device(place)
    if found.type in ("mps", "xpu", "meta"):
        raise missing(f"the device {found}")
    return "cpu" if found.type == "cpu" else str(found)


class layout:
    """Every tensor's is `strided`."""

    __module__ = "tftensor.torch"

    def __repr__(self) -> str:
        return "torch.strided"

    def __reduce__(self) -> str:
        return "strided"


strided = layout()


# No tensor has these dtypes, but modules ask for their limits as they load.
_NARROW_FLOATS: dict[str, Any] = {
    name: SimpleNamespace(bits=8, eps=eps, max=most, min=-most, smallest_normal=tiny, dtype=name)
    for name, eps, most, tiny in [
        ("float8_e4m3fn", 2**-3, 448.0, 2**-6),
        ("float8_e5m2", 2**-2, 57344.0, 2**-14),
    ]
}


class finfo:
    """The limits of a float dtype."""

    def __init__(self, type: Any = dtypes.float32) -> None:
        limits = _NARROW_FLOATS.get(getattr(type, "__name__", "")) or data_types.finfo(type)
        self.bits, self.eps, self.max, self.min = limits.bits, limits.eps, limits.max, limits.min
        self.tiny = self.smallest_normal = limits.smallest_normal
        self.resolution = 10.0 ** -math.floor(-math.log10(self.eps))
        self.dtype = getattr(limits.dtype, "name", limits.dtype)


class iinfo:
    """The limits of an integer dtype."""

    def __init__(self, type: Any) -> None:
        limits = data_types.iinfo(type)
        self.bits, self.max, self.min = limits.bits, limits.max, limits.min
        self.dtype = limits.dtype.name
