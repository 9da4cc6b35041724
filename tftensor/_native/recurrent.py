"""The prototypes of libtensor's recurrent layers."""

from collections.abc import Mapping, Sequence
from ctypes import Structure, addressof, byref, c_bool, c_int, c_void_p
from typing import NamedTuple

from .handle import Handle, check
from .prototypes import action, declare

GATES = {"rnn": 1, "gru": 3, "lstm": 4}

_forward = {kind: declare(kind, c_int) for kind in GATES}
_backward = {kind: declare(f"{kind}_backward", c_int) for kind in GATES}
_check = action("private_check_recurrent", c_void_p, c_int)

_OPERANDS = "input", "hidden", "cell", "weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"
_Gradients = c_void_p * len(_OPERANDS)  # a `tft_recurrent_gradients`


class _Call(Structure):
    """A `tft_recurrent_call`."""

    _fields_ = (
        *((name, Handle) for name in (*_OPERANDS, "batch_sizes")),
        ("reverse", c_bool),
        ("relu", c_bool),
    )


class Options(NamedTuple):
    kind: str  # a key of GATES
    relu: bool = False
    reverse: bool = False


def check_call(operands: Sequence[Handle | None], options: Options) -> None:
    _check(byref(_Call(*operands, options.reverse, options.relu)), GATES[options.kind])


def forward(operands: Sequence[Handle | None], saves: bool, options: Options) -> list[Handle]:
    """The output, the last states, and if it `saves`, what the gradients need."""
    kind, relu, reverse = options
    results = [Handle() for _ in range(2 + (kind == "lstm") + saves)]
    unsaved = () if saves else (None,)
    check(_forward[kind](*map(byref, results), *unsaved, byref(_Call(*operands, reverse, relu))))
    return results


def backward(
    saved: Handle, operands: Sequence[Handle | None], given: Mapping[int, Handle],
    wanted: Sequence[bool], options: Options,
) -> list[Handle | None]:  # fmt: skip
    kind, relu, reverse = options
    gradients = [Handle() if flag else None for flag in wanted]
    places = _Gradients(*[None if g is None else addressof(g) for g in gradients[:-1]])
    by_results = map(given.get, range(2 + (kind == "lstm")))
    check(_backward[kind](places, *by_results, saved, byref(_Call(*operands, reverse, relu))))
    return gradients
