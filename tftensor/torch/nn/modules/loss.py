"""Losses, which also take the old arguments `size_average` and `reduce`."""

from typing import Any

from ....nn import _losses as core
from ..._missing import missing_names
from .._legacy import broadcast_with_warning, reduction_for, with_old_arguments
from .._twins import twin, twins_in, written_twin
from .module import Module


@written_twin
class _Loss(core._Loss, Module):
    def __init__(
        self, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
    ) -> None:
        self.reduction = reduction_for(size_average, reduce, reduction)


@written_twin
class _WeightedLoss(core._WeightedLoss, _Loss):
    __init__ = with_old_arguments(core._WeightedLoss.__init__)


def _overrides(name: str) -> dict[str, Any]:
    layer, overrides = getattr(core, name), {}

    def forward(self: Any, input: Any, target: Any) -> Any:
        return layer.forward(self, *broadcast_with_warning(input, target))

    if name in ("MSELoss", "L1Loss", "SmoothL1Loss", "HuberLoss"):
        overrides["forward"] = forward
    if name != "HuberLoss":
        overrides["__init__"] = with_old_arguments(layer.__init__)
    return overrides


for _name in """
    BCELoss BCEWithLogitsLoss CosineEmbeddingLoss CrossEntropyLoss HingeEmbeddingLoss HuberLoss
    KLDivLoss L1Loss MSELoss MarginRankingLoss MultiLabelSoftMarginLoss MultiMarginLoss NLLLoss
    PoissonNLLLoss SmoothL1Loss SoftMarginLoss TripletMarginLoss
""".split():
    twin(getattr(core, _name), **_overrides(_name))

globals().update(twins_in(core))
__getattr__ = missing_names(__name__)
