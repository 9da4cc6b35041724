"""`tftensor.utils.data`, with batches that are this dialect's tensors."""

# ruff: noqa: F403
from ....utils.data import *
from ..._missing import missing_names
from .dataloader import DataLoader as DataLoader
from .dataloader import default_collate as default_collate
from .dataloader import default_convert as default_convert
from .sampler import WeightedRandomSampler as WeightedRandomSampler

__getattr__ = missing_names(__name__, "_utils", "dataset")
