"""Initial values of parameters, which are tftensor's own."""

from ...nn import init as _core
from ...nn.init import *  # noqa: F403
from .._missing import missing_names

_calculate_fan_in_and_fan_out = _core._calculate_fan_in_and_fan_out
_calculate_correct_fan = _core._calculate_correct_fan
_no_grad_trunc_normal_ = _core.trunc_normal_
_no_grad_uniform_, _no_grad_normal_ = _core.uniform_, _core.normal_

# The older spellings lack the underscore, but write in place too.
for _name in set(_core.__all__) - {"calculate_gain", "ones_", "trunc_normal_", "zeros_"}:
    globals()[_name[:-1]] = getattr(_core, _name)

__getattr__ = missing_names(__name__)
