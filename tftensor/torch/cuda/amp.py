"""The older spellings of `torch.amp`."""

from __future__ import annotations

import functools
from typing import Any

from .. import amp
from .._missing import missing_names
from ..amp import custom_bwd as custom_bwd
from ..amp import custom_fwd as custom_fwd


class autocast(amp.autocast):
    def __init__(self, enabled: bool = True, dtype: Any = None, cache_enabled: Any = None) -> None:
        super().__init__("cuda", dtype, enabled)


class GradScaler(amp.GradScaler):
    __init__ = functools.partialmethod(amp.GradScaler.__init__, "cuda")


__getattr__ = missing_names(__name__)
