"""The names that PyTorch's pickles use, and the classes that stand for them here."""

from typing import Any

from ... import dtypes
from ..._devices import Device
from ..._native.calls import Dims
from ..._tensor import Tensor
from ...dtypes import Dtype
from ...nn import Parameter

# Newer dtypes have no such class: their storage is untyped, and the tensor names the dtype.
STORAGE_CLASSES = {
    dtypes.bool: "BoolStorage", dtypes.uint8: "ByteStorage", dtypes.int8: "CharStorage",
    dtypes.int16: "ShortStorage", dtypes.int32: "IntStorage", dtypes.int64: "LongStorage",
    dtypes.float16: "HalfStorage", dtypes.bfloat16: "BFloat16Storage",
    dtypes.float32: "FloatStorage", dtypes.float64: "DoubleStorage",
    dtypes.complex64: "ComplexFloatStorage", dtypes.complex128: "ComplexDoubleStorage",
}  # fmt: skip
UNTYPED_STORAGE = "torch.storage.UntypedStorage"

# The classes and functions that the user lets files name, by those names.
SAFE_GLOBALS: dict[str, Any] = {}


class Dialect:
    """What a file's objects are in tftensor itself. `tftensor.torch` overrides it."""

    tensor: type[Tensor] = Tensor
    parameter: type[Any] = Parameter
    size: type[Any] = Dims
    device: type[Any] = Device

    def dtype_for(self, dtype: Dtype) -> Any:
        return dtype

    def device_for(self, name: str) -> Any:
        """The device need not exist here."""
        return name

    def placed(self, elements: Tensor, location: str) -> Tensor:
        """A storage, which has been read to the CPU, on the device where it belongs."""
        return elements
