"""FloatTensor and its like, which old code calls as constructors and tests with `isinstance`."""

from __future__ import annotations

from typing import Any

from ._tensor import TYPE_WORDS, Tensor, constructed
from ._types import DTYPES_BY_NAME, dtype


class _TensorType(type):
    dtype: dtype
    type_name: str
    is_cuda: bool

    def __call__(cls, *arguments: Any, device: Any = None) -> Any:
        made = constructed(
            arguments, cls.dtype, "cuda" if cls.is_cuda and device is None else device
        )
        return made.to(cls.dtype)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and (instance.dtype, instance.is_cuda) == (
            cls.dtype,
            cls.is_cuda,
        )

    def __repr__(cls) -> str:
        return f"<class '{cls.type_name}'>"


def typed_tensors(module: str) -> dict[str, type]:
    """Those of `tftensor.torch`, or of its `cuda`."""
    return {
        f"{word}Tensor": _TensorType(f"{word}Tensor", (), {
            "__module__": module, "dtype": DTYPES_BY_NAME[name], "is_cuda": module.endswith("cuda"),
            "type_name": f"{module.removeprefix('tftensor.')}.{word}Tensor",
        })
        for name, word in TYPE_WORDS.items() if "complex" not in name
    }  # fmt: skip
