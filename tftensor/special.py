"""Special functions, by SciPy's names. All have gradients.

>>> tft.special.ndtr(tft.tensor([0.0, float("inf")])).tolist()
[0.5, 1.0]
"""

from ._ops.activations import sigmoid as expit
from ._ops.formulas import erfinv, logit, ndtr, xlogy
from ._ops.special import digamma, erf, erfc, polygamma
from ._ops.special import digamma as psi
from ._ops.special import lgamma as gammaln

__all__ = [
    "digamma", "erf", "erfc", "erfinv", "expit", "gammaln", "logit", "ndtr", "polygamma", "psi",
    "xlogy",
]  # fmt: skip
