"""The process's stream of random numbers, which all devices share."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from .._ops import generators
from ._missing import missing_names
from ._tensor import Tensor, as_dialect
from ._types import device as _device

__all__ = [
    "Generator", "default_generator", "get_rng_state", "initial_seed", "manual_seed", "seed",
    "set_rng_state",
]  # fmt: skip


class Generator(generators.Generator):
    __doc__ = generators.Generator.__doc__
    __module__ = "tftensor.torch"

    def __init__(self, device: Any = "cpu") -> None:
        super().__init__(_device(device))
        self.device = _device(self.device)

    def get_state(self) -> Tensor:
        return as_dialect(super().get_state())


class _DefaultGenerator(generators.ProcessStream, Generator):
    pass


default_generator = _DefaultGenerator()
seed = default_generator.seed
initial_seed = default_generator.initial_seed
get_rng_state = default_generator.get_state


def manual_seed(seed: Any) -> Generator:
    """Restart the stream."""
    return default_generator.manual_seed(int(seed))


def set_rng_state(new_state: Tensor) -> None:
    default_generator.set_state(new_state)


@contextlib.contextmanager
def fork_rng(
    devices: Any = None, enabled: bool = True, device_type: str = "cuda"
) -> Iterator[None]:
    """A block after which the stream is where it was before."""
    before = get_rng_state()
    try:
        yield
    finally:
        if enabled:
            set_rng_state(before)


__getattr__ = missing_names(__name__)
