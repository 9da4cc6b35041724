"""tftensor's averages of weights, over the dialect's Module."""

from typing import Any

from ...optim import swa_utils
from ...optim.swa_utils import SWALR as SWALR
from ...optim.swa_utils import get_ema_avg_fn as get_ema_avg_fn
from ...optim.swa_utils import get_ema_multi_avg_fn as get_ema_multi_avg_fn
from ...optim.swa_utils import update_bn as update_bn
from .._missing import missing_names
from .._tensor import as_dialect
from ..nn.modules.module import Module


class AveragedModel(swa_utils.AveragedModel, Module):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.n_averaged = as_dialect(self.n_averaged)


__getattr__ = missing_names(__name__)
