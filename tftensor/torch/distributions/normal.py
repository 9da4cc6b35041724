"""Normal, with the dialect's tensors and sizes."""

from ... import distributions
from .._missing import missing_names
from .distribution import Distribution


class Normal(Distribution, distributions.Normal):
    pass


__getattr__ = missing_names(__name__)
