"""Instance norms."""

from ....nn import _norms as core
from ..._missing import missing_names
from .._twins import twin, twins_in

_InstanceNorm = twin(core._InstanceNorm)
globals().update(twins_in(core))
__getattr__ = missing_names(__name__)
