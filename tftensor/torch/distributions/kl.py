"""tftensor's divergences."""

from ...distributions import kl_divergence as kl_divergence
from ...distributions import register_kl as register_kl
from .._missing import missing_names

__getattr__ = missing_names(__name__)
