"""Batch norms."""

from typing import Any

from ....nn import _norms as core
from ..._missing import missing_names
from .._twins import twin, written_twin
from .module import Module


@written_twin
class _NormBase(core._RunningNorm, Module):
    _version = 2

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, local_metadata: dict[str, Any], *rest: Any
    ) -> None:
        """Checkpoints of the first version lack the count of batches."""
        if self.track_running_stats and local_metadata.get("version", 1) < 2:
            state_dict.setdefault(f"{prefix}num_batches_tracked", self.num_batches_tracked)
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *rest)


_BatchNorm, BatchNorm1d, BatchNorm2d, BatchNorm3d = map(
    twin, (core._BatchNorm, core.BatchNorm1d, core.BatchNorm2d, core.BatchNorm3d)
)
__getattr__ = missing_names(__name__)
