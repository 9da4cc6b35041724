"""Batch, instance, group and RMS norms as layers. Weights start at 1, and biases at 0."""

from .._native.marshal import DtypeLike, ShapeLike, as_shape
from .._ops.creation import ones, zeros
from .._ops.operands import Operand, as_tensor, widened
from .._tensor import Tensor
from ..dtypes import int64
from ..errors import ShapeError
from . import functional
from ._module import Module
from ._parameter import Parameter


class _Affine(Module):
    def __init__(
        self,
        shape: ShapeLike,
        weight: bool,
        bias: bool,
        device: str | None,
        dtype: DtypeLike | None,
    ) -> None:
        self.weight = Parameter(ones(shape, dtype=dtype, device=device)) if weight else None
        self.bias = Parameter(zeros(shape, dtype=dtype, device=device)) if weight and bias else None


class _RunningNorm(_Affine):
    _ranks: tuple[int, ...]
    running_mean: Tensor | None
    running_var: Tensor | None
    num_batches_tracked: Tensor | None

    def __init__(
        self, num_features: int, eps: float = 1e-5, momentum: float | None = 0.1,
        affine: bool = True, track_running_stats: bool = True, device: str | None = None,
        dtype: DtypeLike | None = None, *, bias: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(num_features, affine, bias, device, dtype)
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        for name, start in (
            ("running_mean", zeros(num_features, dtype=dtype, device=device)),
            ("running_var", ones(num_features, dtype=dtype, device=device)),
            ("num_batches_tracked", zeros((), dtype=int64, device=device)),
        ):
            self.register_buffer(name, start if track_running_stats else None)

    def reset_running_stats(self) -> None:
        """Forget the batches that it has seen."""
        buffers = self.running_mean, self.running_var, self.num_batches_tracked
        for buffer, start in zip(buffers, (0, 1, 0), strict=True):
            if buffer is not None:
                buffer.fill_(start)

    def _checked(self, input: Operand) -> Tensor:
        x = as_tensor(input)
        if x.ndim not in self._ranks:
            ranks = " or ".join(map(str, self._ranks))
            raise ShapeError(f"{type(self).__name__}: needs rank {ranks}, not shape {x.shape}")
        return x

    def _settings(self) -> str:
        return f"{self.num_features}, eps={self.eps}, momentum={self.momentum}"


class _BatchNorm(_RunningNorm):
    def forward(self, input: Operand) -> Tensor:
        x, affine = self._checked(input), (self.weight, self.bias)
        mean, var, count = self.running_mean, self.running_var, self.num_batches_tracked
        if mean is not None and not self.training:
            return functional.batch_norm(x, mean, var, *affine, eps=self.eps)
        if mean is None or var is None or count is None or not self.track_running_stats:
            return functional.batch_norm(x, None, None, *affine, True, eps=self.eps)
        if self.momentum is not None:
            out = functional.batch_norm(x, mean, var, *affine, True, self.momentum, self.eps)
        else:  # the count stays on its device, so the average is taken here
            seen = widened(mean).clone(), widened(var).clone()
            out = functional.batch_norm(x, *seen, *affine, True, 1.0, self.eps)
            for running, latest in zip((mean, var), seen, strict=True):
                running.add_((latest - running) / (count + 1))
        count.add_(1)
        return out


class BatchNorm1d(_BatchNorm):
    """`functional.batch_norm` of (N, C) or (N, C, L). A momentum of None averages all batches."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """`functional.batch_norm` of (N, C, H, W). A momentum of None averages all batches."""

    _ranks = (4,)


class _InstanceNorm(_RunningNorm):
    def __init__(
        self, num_features: int, eps: float = 1e-5, momentum: float | None = 0.1,
        affine: bool = False, track_running_stats: bool = False, device: str | None = None,
        dtype: DtypeLike | None = None, *, bias: bool = True,
    ) -> None:  # fmt: skip
        settings = eps, momentum, affine, track_running_stats
        super().__init__(num_features, *settings, device, dtype, bias=bias)

    def forward(self, input: Operand) -> Tensor:
        x = self._checked(input)
        is_single = x.ndim == self._ranks[0]
        uses_own = self.training or not self.track_running_stats
        out = functional.instance_norm(
            x.unsqueeze(0) if is_single else x, self.running_mean, self.running_var, self.weight,
            self.bias, uses_own, self.momentum or 0.0, self.eps,
        )  # fmt: skip
        return out.squeeze(0) if is_single else out


class InstanceNorm1d(_InstanceNorm):
    """`functional.instance_norm` of (N, C, L) or (C, L)."""

    _ranks = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """`functional.instance_norm` of (N, C, H, W) or (C, H, W)."""

    _ranks = (3, 4)


class GroupNorm(_Affine):
    """`functional.group_norm` with a learned weight and bias."""

    def __init__(
        self, num_groups: int, num_channels: int, eps: float = 1e-5, affine: bool = True,
        device: str | None = None, dtype: DtypeLike | None = None, *, bias: bool = True,
    ) -> None:  # fmt: skip
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(f"GroupNorm: {num_channels} channels do not make {num_groups} groups")
        super().__init__(num_channels, affine, bias, device, dtype)
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine

    def forward(self, input: Operand) -> Tensor:
        return functional.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def _settings(self) -> str:
        return f"{self.num_groups}, {self.num_channels}, eps={self.eps}"


class RMSNorm(_Affine):
    """`functional.rms_norm` with a learned weight."""

    def __init__(
        self, normalized_shape: ShapeLike, eps: float | None = None,
        elementwise_affine: bool = True, device: str | None = None, dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        self.normalized_shape, self.eps = tuple(as_shape(normalized_shape)), eps
        super().__init__(self.normalized_shape, elementwise_affine, False, device, dtype)

    def forward(self, input: Operand) -> Tensor:
        return functional.rms_norm(input, self.normalized_shape, self.weight, self.eps)

    def _settings(self) -> str:
        return f"{self.normalized_shape}, eps={self.eps}"
