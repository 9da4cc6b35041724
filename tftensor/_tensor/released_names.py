"""The private modules that pickles of release 1.0.0 name. Its methods were those of mixins."""

import sys
from types import ModuleType

from .._ops import contractions, products, sorting, views
from .tensor import Tensor

_MEMBERS: dict[str, dict[str, object]] = {
    **{
        f"_tensor.{name}": {f"{name.title()}Methods": Tensor}
        for name in ("arranging", "contracting", "conversion", "indexing", "scaled", "selecting",
                     "shaping", "standard", "unary")
    },
    "_tensor.base": {"TensorBase": Tensor},
    "_tensor.constructors": {"Constructors": Tensor},
    "_tensor.gradients": {"GradientMethods": Tensor},
    "_tensor.norms": {"NormMethods": Tensor},
    "_tensor.products": {"ProductMethods": Tensor},
    "_tensor.reductions": {"ReductionMethods": Tensor},
    "_tensor.sorting": {"SortingMethods": Tensor, "SortResult": sorting.SortResult},
    "_tensor.tracked": {"TrackedTensor": Tensor},
    "_tensor.views": {"ViewMethods": Tensor},
    "_functions.manipulation": {"matrix_transpose": views.matrix_transpose},
    "_functions.products": {
        "matmul": products.matmul,
        "tensordot": contractions.tensordot,
        "vecdot": contractions.vecdot,
    },
}  # fmt: skip

for _name, _members in _MEMBERS.items():
    _module = sys.modules[f"tftensor.{_name}"] = ModuleType(f"tftensor.{_name}")
    vars(_module).update(_members)
