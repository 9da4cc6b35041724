"""Puts built-in methods in front of the hottest ones, for operands that record no gradient."""

from .._base import ALONE, TensorBase, aliases_of
from .._native import builtins
from .._ops.elementwise import OPERATOR_FORMS
from .tensor import Tensor

builtins.introduce_tensors(TensorBase, Tensor, ALONE, aliases_of)

for _name in ("__bool__", "__getitem__", "__index__", "__matmul__", "__setitem__"):
    builtins.install_method(Tensor, _name)

for _name, _method in [*vars(Tensor).items()]:
    if _name[:2] == "__" and callable(_method) and _method in OPERATOR_FORMS:
        builtins.install_method(Tensor, _name, OPERATOR_FORMS[_method])
