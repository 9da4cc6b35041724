"""tftensor's autograd, with PyTorch's further spellings."""

from __future__ import annotations

import contextlib
from typing import Any

from ...autograd import _backward
from ...autograd._checking import gradcheck as gradcheck
from ...autograd._checking import gradgradcheck as gradgradcheck
from ...autograd._modes import *  # noqa: F403
from .._missing import missing, missing_names, require_default
from .._tensor import Tensor
from .function import Function as Function

backward = _backward.backward


def grad(
    outputs: Any, inputs: Any, grad_outputs: Any = None, retain_graph: bool | None = None,
    create_graph: bool = False, only_inputs: bool = True, allow_unused: bool | None = None,
    is_grads_batched: bool = False, materialize_grads: bool = False,
) -> Any:  # fmt: skip
    """`only_inputs` has no effect in PyTorch either."""
    require_default("autograd.grad", is_grads_batched=is_grads_batched)
    return _backward.grad(
        outputs, inputs, grad_outputs, retain_graph, create_graph, allow_unused=allow_unused,
        materialize_grads=materialize_grads,
    )  # fmt: skip


class _AnyTensor(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_AnyTensor):
    """The old way to make a leaf over a tensor's memory."""

    def __new__(cls, data: Tensor, requires_grad: bool = False, volatile: bool = False) -> Any:
        """`volatile` has no effect in PyTorch either."""
        return data.detach().requires_grad_(requires_grad)


class set_detect_anomaly(contextlib.nullcontext[None]):
    """Only False is supported."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        super().__init__()
        if mode:
            raise missing("anomaly detection")


__getattr__ = missing_names(__name__, "functional")
