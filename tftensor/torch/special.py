"""Special functions, most of which the top level has too."""

import math
from typing import Any

from .._ops import formulas
from ._functions import TWINS
from ._functions import polygamma as polygamma
from ._missing import missing_names

_SAME = (
    "digamma erf erfc erfinv exp2 expm1 log1p log_softmax logit logsumexp round sinc softmax xlogy"
)
globals().update({name: TWINS[name] for name in _SAME.split()})
expit, gammaln, psi = TWINS["sigmoid"], TWINS["lgamma"], TWINS["digamma"]


def ndtr(input: Any) -> Any:
    return formulas.ndtr(input)


def entr(input: Any) -> Any:
    return (-input.xlogy(input)).masked_fill(input < 0, -math.inf)


__getattr__ = missing_names(__name__)
