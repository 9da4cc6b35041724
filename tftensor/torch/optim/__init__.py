"""tftensor's optimisers, with PyTorch's layout of state."""

from ..._naming import publish as _publish
from .._missing import missing_names as _missing_names
from . import lr_scheduler
from ._optimizers import (
    LBFGS,
    SGD,
    Adadelta,
    Adagrad,
    Adam,
    Adamax,
    AdamW,
    NAdam,
    RAdam,
    RMSprop,
)
from .optimizer import Optimizer

__all__ = [
    "Adadelta", "Adagrad", "Adam", "AdamW", "Adamax", "LBFGS", "NAdam", "Optimizer", "RAdam",
    "RMSprop", "SGD", "lr_scheduler",
]  # fmt: skip

_publish(__name__, map(globals().get, __all__))

__getattr__ = _missing_names(__name__, "adam", "adamw", "rmsprop", "sgd", "swa_utils")
