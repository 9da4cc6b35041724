"""Nothing is downloaded, but libraries ask where the cache is when they are imported."""

import os

from ._missing import missing_names


def _get_torch_home() -> str:
    usual = os.path.join(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "torch")
    return os.path.expanduser(os.environ.get("TORCH_HOME", usual))


def get_dir() -> str:
    """Where PyTorch keeps what it has downloaded."""
    return os.path.join(_get_torch_home(), "hub")


__getattr__ = missing_names(__name__)
