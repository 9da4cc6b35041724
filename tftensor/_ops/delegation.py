"""Hands tensors to NumPy's LAPACK, which libtensor does not rewrite."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import dtypes
from .._base import Tensor, result
from .._native import memory
from .data_types import result_type
from .operands import constant


def in_numpy(routine: Callable[..., Any], *operands: Tensor, **options: Any) -> list[Tensor]:
    """The routine's results, on the operands' device and in their precision.

    Operands on the CPU that have the dtype computed in go without a copy, as do the results.
    The routine must give new arrays, which nothing else then reaches.
    """
    device, precision = operands[0].device, result_type(*operands, 0.0)
    if any(operand.device != device for operand in operands):
        devices = " and ".join(operand.device for operand in operands)
        raise RuntimeError(f"{routine.__name__}: the operands are on different devices, {devices}")
    working = result_type(precision, dtypes.float32)
    plain = [result(constant(routine.__name__, x)) for x in operands]
    arrays = [x.to("cpu").to(dtype=working).numpy() for x in plain]
    with np.errstate(all="ignore"):
        made = memory.retrying_without_cache(routine)(*arrays, **options)
    tensors = [
        result(memory.wrap_numpy(np.asarray(part), exclusive=True), operands[0])
        for part in (made if isinstance(made, tuple) else [made])
    ]
    return [t.to(dtype=precision if t.dtype == working else None, device=device) for t in tensors]
