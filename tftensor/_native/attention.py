"""The prototypes of libtensor's attention."""

from ctypes import Structure, byref, c_bool, c_double, c_uint64, c_void_p

from .handle import Handle
from .prototypes import action

BLOCK = 128  # TFT_ATTENTION_BLOCK

_forward = action("scaled_dot_product_attention", *[c_void_p] * 7)
_backward = action("scaled_dot_product_attention_backward", *[c_void_p] * 11)


class Options(Structure):
    """A `tft_attention_options`."""

    _fields_ = (
        ("scale", c_double),
        ("is_causal", c_bool),
        ("enable_gqa", c_bool),
        ("dropout_p", c_double),
        ("seed", c_uint64),
    )


def forward(
    query: Handle, key: Handle, value: Handle, mask: Handle | None, options: Options
) -> tuple[Handle, Handle]:
    """The result and its log-sum-exp."""
    out, logsumexp = Handle(), Handle()
    _forward(byref(out), byref(logsumexp), query, key, value, mask, byref(options))
    return out, logsumexp


def backward(*arrays: Handle | None, options: Options) -> list[Handle]:
    """From the gradient, the two results and the four operands, the first three's gradients."""
    gradients = [Handle(), Handle(), Handle()]
    _backward(*map(byref, gradients), *arrays, byref(options))
    return gradients
