"""PyTorch's spelling and semantics over tftensor: `import tftensor.torch as torch`.

`python -m tftensor.torch script.py` runs a script in which `import torch` means this.
"""

# ruff: noqa: F403
import math as _math

from .._ops.arguments import MemoryFormat as memory_format  # noqa: F401
from .._ops.constants import channels_last as channels_last
from .._ops.constants import contiguous_format as contiguous_format
from .._ops.constants import preserve_format as preserve_format
from .._ops.normalization import layer_norm as layer_norm
from .._ops.settings import get_num_threads as get_num_threads
from .._ops.settings import set_num_threads as set_num_threads
from ..autograd._modes import *
from . import _functions, _importing, _loops, _missing, _types
from ._factories import *
from ._functions import *
from ._functions import _assert as _assert
from ._loops import vmap as vmap
from ._printing import set_printoptions as set_printoptions
from ._settings import *
from ._tensor import Tensor as Tensor
from ._tensor import _rebuild as _rebuild
from ._typed_tensors import typed_tensors as _typed_tensors
from ._types import Size as Size
from ._types import device as device
from ._types import dtype as dtype
from ._types import finfo as finfo
from ._types import iinfo as iinfo
from ._types import layout as layout
from ._types import set_default_device as set_default_device
from ._types import strided as strided
from .random import *
from .version import __version__ as __version__

pi, e, inf, nan, newaxis = _math.pi, _math.e, _math.inf, _math.nan, None
OutOfMemoryError = MemoryError
globals().update(
    _types.DTYPES_BY_NAME | _functions.TWINS | _loops.FOR_EACH | _typed_tensors(__name__)
)

_SUBMODULES = """
    accelerator amp autograd backends compiler cuda distributed distributions fft jit linalg mps nn
    optim serialization special testing utils xpu
""".split()

_OF_FUNCTIONAL = """
    celu conv1d conv2d conv3d conv_transpose1d conv_transpose2d cosine_similarity pairwise_distance
    pixel_shuffle pixel_unshuffle prelu selu
""".split()

_importing.stand_in_for_absent_modules()

__getattr__ = _missing.missing_names(
    __name__,
    *_SUBMODULES,
    autocast="amp", GradScaler="amp", compile="compiler",
    save="serialization", load="serialization",
    **dict.fromkeys(_OF_FUNCTIONAL, "nn.functional"),
    **dict.fromkeys("stft istft hann_window hamming_window blackman_window".split(), "_short_time"),
)  # fmt: skip
