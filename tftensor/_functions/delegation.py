"""Hands tensors to NumPy's LAPACK and FFT, which libtensor does not rewrite."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import dtypes
from .._tensor.base import result
from .._tensor.tensor import Tensor
from .creation import from_numpy
from .data_types import result_type


def in_numpy(routine: Callable[..., Any], *operands: Tensor, **options: Any) -> list[Tensor]:
    """The routine's results, on the operands' device and in their precision.

    Operands on the CPU that have the dtype computed in go without a copy, as do the results.
    """
    device, precision = operands[0].device, result_type(*operands, 0.0)
    if any(operand.device != device for operand in operands):
        devices = " and ".join(operand.device for operand in operands)
        raise RuntimeError(f"{routine.__name__}: the operands are on different devices, {devices}")
    working = result_type(precision, dtypes.float32)
    # Taking the handle raises while a gradient is being recorded, which NumPy would lose.
    arrays = [result(x._handle).to("cpu").to(dtype=working).numpy() for x in operands]
    with np.errstate(all="ignore"):
        made = routine(*arrays, **options)
    tensors = [
        from_numpy(np.asarray(part)) for part in (made if isinstance(made, tuple) else [made])
    ]
    return [t.to(dtype=precision if t.dtype == working else None, device=device) for t in tensors]
