"""Optimisers, which take PyTorch's arguments and make its updates.

>>> w = tft.zeros(2, requires_grad=True)
>>> optimizer = tft.optim.SGD([w], lr=0.25)
>>> (w - 1).square().sum().backward()
>>> optimizer.step()
>>> w.tolist()
[0.5, 0.5]
"""

from .._naming import publish as _publish
from . import lr_scheduler
from ._adam import Adam, Adamax, AdamW, NAdam, RAdam
from ._adaptive import Adadelta, Adagrad, RMSprop
from ._lbfgs import LBFGS
from ._optimizer import Optimizer
from ._sgd import SGD

__all__ = [
    "Adadelta", "Adagrad", "Adam", "AdamW", "Adamax", "LBFGS", "NAdam", "Optimizer", "RAdam",
    "RMSprop", "SGD", "lr_scheduler",
]  # fmt: skip

_publish(__name__, map(globals().get, __all__))
