"""Layer, group, RMS and local response norms."""

from ....nn import _norms as core
from ..._missing import missing_names
from .._twins import twin, written_twin
from .module import Module

_shape_t = int | list[int] | tuple[int, ...]


@written_twin
class LayerNorm(core.LayerNorm, Module):
    def extra_repr(self) -> str:
        affine = f"elementwise_affine={self.elementwise_affine}, bias={self.bias is not None}"
        return f"{super().extra_repr()}, {affine}"


GroupNorm, RMSNorm, LocalResponseNorm = map(
    twin, (core.GroupNorm, core.RMSNorm, core.LocalResponseNorm)
)
__getattr__ = missing_names(__name__)
