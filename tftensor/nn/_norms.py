"""Norms as layers. Weights start at 1, and biases at 0."""

from .._native.marshal import DtypeLike, ShapeLike, as_shape
from .._ops.creation import ones, zeros
from .._ops.operands import Operand, as_tensor, widened
from .._tensor import Tensor
from ..dtypes import int64
from ..errors import ShapeError
from . import functional, init
from ._module import Module
from ._parameter import Parameter


class _Affine(Module):
    weight: Parameter | None
    bias: Parameter | None

    def _add_affine(
        self, shape: ShapeLike, weight: bool, bias: bool, device: str | None,
        dtype: DtypeLike | None,
    ) -> None:  # fmt: skip
        self._add_parameter("weight", shape if weight else None, device, dtype)
        self._add_parameter("bias", shape if weight and bias else None, device, dtype)

    def reset_parameters(self) -> None:
        """Set the weight to 1, and the bias to 0."""
        if self.weight is not None:
            init.ones_(self.weight)
        if self.bias is not None:
            init.zeros_(self.bias)


class LayerNorm(_Affine):
    """`tftensor.layer_norm` with a learned weight and bias, which start at 1 and 0."""

    def __init__(
        self, normalized_shape: ShapeLike, eps: float = 1e-5, elementwise_affine: bool = True,
        bias: bool = True, device: str | None = None, dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        self.normalized_shape, self.eps = tuple(as_shape(normalized_shape)), eps
        self.elementwise_affine = elementwise_affine
        self._add_affine(self.normalized_shape, elementwise_affine, bias, device, dtype)
        self._first_reset(LayerNorm)

    def forward(self, input: Operand) -> Tensor:
        return functional.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return f"{self.normalized_shape}, eps={self.eps}"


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
        self._add_affine(num_features, affine, bias, device, dtype)
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        for name, start in (
            ("running_mean", zeros(num_features, dtype=dtype, device=device)),
            ("running_var", ones(num_features, dtype=dtype, device=device)),
            ("num_batches_tracked", zeros((), dtype=int64, device=device)),
        ):
            self.register_buffer(name, start if track_running_stats else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set the weight to 1 and the bias to 0, and forget the batches that it has seen."""
        self.reset_running_stats()
        super().reset_parameters()

    def reset_running_stats(self) -> None:
        """Forget the batches that it has seen."""
        buffers = self.running_mean, self.running_var, self.num_batches_tracked
        for buffer, start in zip(buffers, (0, 1, 0), strict=True):
            if buffer is not None:
                buffer.fill_(start)

    def _check_input_dim(self, input: Tensor) -> None:
        if input.ndim not in self._ranks:
            ranks = " or ".join(map(str, self._ranks))
            raise ShapeError(f"{type(self).__name__}: needs rank {ranks}, not shape {input.shape}")

    def _checked(self, input: Operand) -> Tensor:
        x = as_tensor(input)
        self._check_input_dim(x)
        return x

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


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


class BatchNorm3d(_BatchNorm):
    """`functional.batch_norm` of (N, C, D, H, W). A momentum of None averages all batches."""

    _ranks = (5,)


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


class InstanceNorm3d(_InstanceNorm):
    """`functional.instance_norm` of (N, C, D, H, W) or (C, D, H, W)."""

    _ranks = (4, 5)


class GroupNorm(_Affine):
    """`functional.group_norm` with a learned weight and bias."""

    def __init__(
        self, num_groups: int, num_channels: int, eps: float = 1e-5, affine: bool = True,
        device: str | None = None, dtype: DtypeLike | None = None, *, bias: bool = True,
    ) -> None:  # fmt: skip
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(f"GroupNorm: {num_channels} channels do not make {num_groups} groups")
        self._add_affine(num_channels, affine, bias, device, dtype)
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine
        self.reset_parameters()

    def forward(self, input: Operand) -> Tensor:
        return functional.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        affine = f"affine={self.affine}, bias={self.bias is not None}"
        return f"{self.num_groups}, {self.num_channels}, eps={self.eps}, {affine}"


class RMSNorm(_Affine):
    """`functional.rms_norm` with a learned weight."""

    def __init__(
        self, normalized_shape: ShapeLike, eps: float | None = None,
        elementwise_affine: bool = True, device: str | None = None, dtype: DtypeLike | None = None,
    ) -> None:  # fmt: skip
        self.normalized_shape, self.eps = tuple(as_shape(normalized_shape)), eps
        self.elementwise_affine = elementwise_affine
        self._add_affine(self.normalized_shape, elementwise_affine, False, device, dtype)
        self.reset_parameters()

    def forward(self, input: Operand) -> Tensor:
        return functional.rms_norm(input, self.normalized_shape, self.weight, self.eps)

    def extra_repr(self) -> str:
        affine = f"elementwise_affine={self.elementwise_affine}"
        return f"{self.normalized_shape}, eps={self.eps}, {affine}"


class LocalResponseNorm(Module):
    """`functional.local_response_norm`."""

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        self.size, self.alpha, self.beta, self.k = size, alpha, beta, k

    def forward(self, input: Operand) -> Tensor:
        return functional.local_response_norm(input, self.size, self.alpha, self.beta, self.k)

    def extra_repr(self) -> str:
        return f"{self.size}, alpha={self.alpha}, beta={self.beta}, k={self.k}"
