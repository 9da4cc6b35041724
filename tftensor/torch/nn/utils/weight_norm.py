"""The older form of the weight norm."""

from ....nn.utils._hooked_norms import WeightNorm as WeightNorm
from ....nn.utils._hooked_norms import remove_weight_norm as remove_weight_norm
from ....nn.utils._hooked_norms import weight_norm as weight_norm
from ..._missing import missing_names

__getattr__ = missing_names(__name__)
