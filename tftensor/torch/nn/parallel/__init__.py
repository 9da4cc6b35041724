"""A module runs on one device."""

from typing import Any

from ..._missing import missing, missing_names
from ..modules.module import Module


class DataParallel(Module):
    """Calls its `module` where that is."""

    def __init__(
        self, module: Module, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None:
        if device_ids is not None and len(device_ids) > 1:
            raise missing(f"DataParallel over several devices, such as {device_ids}")
        self.module, self.device_ids = module, list(device_ids or ())

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)


__getattr__ = missing_names(__name__)
