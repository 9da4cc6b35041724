"""LogNormal, with the dialect's tensors and sizes."""

from ... import distributions
from .._missing import missing_names
from .normal import Normal
from .transformed_distribution import TransformedDistribution


class LogNormal(TransformedDistribution, distributions.LogNormal):
    _base_type = Normal


__getattr__ = missing_names(__name__)
