"""Initial values of parameters. Each function fills a tensor, unrecorded, and returns it.

>>> weight = tft.nn.init.eye_(tft.nn.Linear(3, 2).weight)
>>> weight.tolist()
[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]
"""

from __future__ import annotations

import math
from collections.abc import Callable

from .. import linalg
from .._base import is_half
from .._ops.creation import arange, eye
from .._ops.generators import Generator, drawing_from, next_seed
from .._ops.operands import T, require_tensor
from .._ops.random import rand, randn
from .._ops.ternary import where
from .._tensor import Tensor
from ..autograd._modes import no_grad
from ..dtypes import float32
from ..errors import ShapeError

__all__ = [
    "calculate_gain", "constant_", "dirac_", "eye_", "kaiming_normal_", "kaiming_uniform_",
    "normal_", "ones_", "orthogonal_", "sparse_", "trunc_normal_", "uniform_", "xavier_normal_",
    "xavier_uniform_", "zeros_",
]  # fmt: skip

_LINEAR = "linear conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d sigmoid"
_GAINS = dict.fromkeys(_LINEAR.split(), 1.0) | {"tanh": 5 / 3, "relu": math.sqrt(2), "selu": 0.75}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that keeps the variance through it. `param` is the slope of "leaky_relu"."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"calculate_gain: {nonlinearity!r} is none of leaky_relu, {[*_GAINS]}")
    return _GAINS[nonlinearity]


def _require_rank(name: str, tensor: Tensor, least: int, most: int = 8) -> None:
    if not least <= require_tensor(name, tensor).ndim <= most:
        raise ShapeError(f"{name}: needs rank {least} to {most}, not shape {tensor.shape}")


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    _require_rank("the fans of a weight", tensor, 2)
    outputs, inputs, *window = tensor.shape
    return inputs * math.prod(window), outputs * math.prod(window)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    if mode.lower() not in ("fan_in", "fan_out"):
        raise ValueError(f"the mode must be 'fan_in' or 'fan_out', not {mode!r}")
    return _calculate_fan_in_and_fan_out(tensor)[mode.lower() == "fan_out"]


def _drawn(draw: Callable[..., Tensor], like: Tensor, generator: Generator | None) -> Tensor:
    """Halves are drawn in float32, since a uniform one lies on a grid of 256 or 2048 values."""
    dtype = float32 if is_half(require_tensor("init", like).dtype) else like.dtype
    return draw(like.shape, dtype=dtype, device=like.device, seed=next_seed(generator))


@no_grad()
def _filled(tensor: T, values: Tensor) -> T:
    return tensor.copy_(values).eval()


def uniform_(tensor: T, a: float = 0.0, b: float = 1.0, generator: Generator | None = None) -> T:
    """Uniform from a to b."""
    if a > b:
        raise ValueError(f"uniform_: the range from {a} to {b} is empty")
    return _filled(tensor, (_drawn(rand, tensor, generator) - 0.5) * (b - a) + (a + b) / 2)


def normal_(
    tensor: T, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None
) -> T:
    """Normal."""
    if std < 0:
        raise ValueError(f"normal_: std must not be negative, but is {std}")
    return _filled(tensor, _drawn(randn, tensor, generator) * std + mean)


def _between(low: float, high: float, like: Tensor) -> tuple[Tensor, Tensor]:
    """Candidates for a standard normal value in that range, and whether each is accepted.

    Whatever the range, about a third or more are: the proposal is normal for a wide range around
    zero, uniform for a narrow one, and exponential for a tail (Robert, 1995).
    """
    if high < 0:
        mirrored, accepted = _between(-high, -low, like)
        return -mirrored, accepted
    nearest = max(low, 0.0)
    if (high - low) * max(nearest, 1.0) < 1.5:
        values = _drawn(rand, like, None) * (high - low) + low
        return values, _drawn(rand, like, None) < ((nearest**2 - values.square()) / 2).exp()
    if low <= 0:
        values = _drawn(randn, like, None)
        return values, (values >= low) & (values <= high)
    rate = (low + math.hypot(low, 2)) / 2
    values = low - (-_drawn(rand, like, None)).log1p() / rate
    chance = ((values - rate).square() / -2).exp()
    return values, (_drawn(rand, like, None) < chance) & (values <= high)


def trunc_normal_(
    tensor: T, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0,
    generator: Generator | None = None,
) -> T:  # fmt: skip
    """Normal, but only from a to b, which are values and not multiples of std."""
    if not (a < b and 0 < std < math.inf and math.isfinite(mean)):
        raise ValueError(f"trunc_normal_: cannot draw from {a} to {b} with mean {mean}, std {std}")
    limits = (a - mean) / std, (b - mean) / std
    with drawing_from(generator):
        values, accepted = _between(*limits, tensor)
        while not accepted.all():
            others, also = _between(*limits, tensor)
            values, accepted = where(accepted, values, others), accepted | also
    return _filled(tensor, (values * std + mean).clip(a, b))


@no_grad()
def constant_(tensor: T, val: float) -> T:
    """One value throughout."""
    require_tensor("constant_", tensor).fill_(val)
    return tensor


def ones_(tensor: T) -> T:
    """Ones."""
    return constant_(tensor, 1)


def zeros_(tensor: T) -> T:
    """Zeros."""
    return constant_(tensor, 0)


def eye_(tensor: T) -> T:
    """The identity matrix, or as much of it as fits."""
    _require_rank("eye_", tensor, 2, 2)
    rows, columns = tensor.shape
    return _filled(tensor, eye(rows, columns, dtype=tensor.dtype, device=tensor.device))


def dirac_(tensor: T, groups: int = 1) -> T:
    """The weight with which a convolution passes on as many of its channels as it can."""
    _require_rank("dirac_", tensor, 3, 5)
    outputs, inputs, *window = tensor.shape
    if outputs % groups:
        raise ValueError(f"dirac_: {outputs} channels do not make {groups} groups")
    centres = zeros_(tensor).detach()[(..., *(length // 2 for length in window))]
    centres.copy_(eye(outputs // groups, inputs, device=tensor.device).tile(groups, 1))
    return tensor


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / max(sum(_calculate_fan_in_and_fan_out(tensor)), 1))


def xavier_uniform_(tensor: T, gain: float = 1.0, generator: Generator | None = None) -> T:
    """Uniform, with the deviation gain * sqrt(2 / (fan_in + fan_out))."""
    bound = math.sqrt(3) * _xavier_std(tensor, gain)
    return uniform_(tensor, -bound, bound, generator)


def xavier_normal_(tensor: T, gain: float = 1.0, generator: Generator | None = None) -> T:
    """Normal, with the deviation of `xavier_uniform_`."""
    return normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


def _kaiming_std(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    return calculate_gain(nonlinearity, a) / math.sqrt(max(_calculate_correct_fan(tensor, mode), 1))


def kaiming_uniform_(
    tensor: T, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> T:  # fmt: skip
    """Uniform, with the deviation `calculate_gain(nonlinearity, a)` / sqrt(fan)."""
    bound = math.sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound, generator)


def kaiming_normal_(
    tensor: T, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> T:  # fmt: skip
    """Normal, with the deviation of `kaiming_uniform_`."""
    return normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def orthogonal_(tensor: T, gain: float = 1, generator: Generator | None = None) -> T:
    """Orthonormal rows or columns times the gain. The axes after the first count as one."""
    _require_rank("orthogonal_", tensor, 2)
    matrix = _drawn(randn, tensor, generator).flatten(1)
    is_wide = matrix.shape[0] < matrix.shape[1]
    q, r = linalg.qr(matrix.T if is_wide else matrix)
    q = q * r.diagonal().sign() * gain  # the signs make every such matrix equally likely
    return _filled(tensor, (q.T if is_wide else q).reshape(tensor.shape))


def sparse_(tensor: T, sparsity: float, std: float = 0.01, generator: Generator | None = None) -> T:
    """Normal, with that share of each column set to zero."""
    _require_rank("sparse_", tensor, 2, 2)
    order, rows = _drawn(rand, tensor, generator).argsort(0), tensor.shape[0]
    is_kept = (arange(rows, device=tensor.device) >= math.ceil(sparsity * rows))[order]
    return _filled(tensor, where(is_kept, _drawn(randn, tensor, generator) * std, 0.0))
