"""The older form of the spectral norm."""

from ....nn.utils._hooked_norms import SpectralNorm as SpectralNorm
from ....nn.utils._hooked_norms import remove_spectral_norm as remove_spectral_norm
from ....nn.utils._hooked_norms import spectral_norm as spectral_norm
from ..._missing import missing_names

__getattr__ = missing_names(__name__)
