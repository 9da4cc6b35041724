"""Dropouts."""

from ....nn import _activations as core
from ..._missing import missing_names
from .._twins import twin, written_twin
from .module import Module


@written_twin
class _DropoutNd(core._DropoutNd, Module):
    def extra_repr(self) -> str:
        return f"p={self.p}, inplace={self.inplace}"


Dropout, Dropout1d, Dropout2d, Dropout3d, AlphaDropout = map(
    twin, (core.Dropout, core.Dropout1d, core.Dropout2d, core.Dropout3d, core.AlphaDropout)
)
__getattr__ = missing_names(__name__)
