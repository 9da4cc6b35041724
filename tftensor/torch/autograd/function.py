"""Functions with gradients of the user's own."""

from __future__ import annotations

from typing import Any

from ...autograd import _function
from ...autograd._modes import no_grad
from .._missing import missing_names

FunctionCtx = _function.Context
once_differentiable = no_grad


class Function(_function.Function):
    """Here `forward` runs without recording, and may leave `ctx` to `setup_context`."""

    setup_context: Any = None

    @classmethod
    def _run_forward(cls, context: Any, *args: Any) -> Any:
        with no_grad():
            if cls.setup_context is None:
                return cls.forward(context, *args)
            made = cls.forward(*args)
            cls.setup_context(context, args, made)
            return made


__getattr__ = missing_names(__name__)
