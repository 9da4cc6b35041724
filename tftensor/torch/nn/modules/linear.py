"""Linear layers."""

from ....nn import _layers as core
from ..._missing import missing_names
from .._twins import twins_in, written_twin
from .module import Module


@written_twin
class Linear(core.Linear, Module):
    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"


class NonDynamicallyQuantizableLinear(Linear):
    """The last layer of a `MultiheadAttention`, which `type(layer) is Linear` must not find."""


globals().update(twins_in(core))
__getattr__ = missing_names(__name__)
