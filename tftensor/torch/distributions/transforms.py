"""tftensor's transforms."""

from ...distributions import AffineTransform as AffineTransform
from ...distributions import ExpTransform as ExpTransform
from ...distributions import SigmoidTransform as SigmoidTransform
from ...distributions import TanhTransform as TanhTransform
from ...distributions import Transform as Transform
from .._missing import missing_names

__getattr__ = missing_names(__name__)
