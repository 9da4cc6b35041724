"""The loader and collation, which give this dialect's tensors."""

from collections.abc import Sequence
from typing import Any, TypeVar

from ....utils import data as core
from ....utils.data import Dataset as Dataset
from ....utils.data import IterableDataset as IterableDataset
from ....utils.data import Sampler as Sampler
from ....utils.data import get_worker_info
from ....utils.data._collation import collated, converted
from ..._missing import missing_names
from ..._tensor import as_dialect

__all__ = ["DataLoader", "default_collate", "default_convert", "get_worker_info"]

T_co = TypeVar("T_co", covariant=True)


def default_collate(batch: Sequence[Any]) -> Any:
    """Stack samples along a new first axis, within any dicts, lists and tuples that they are."""
    return collated(batch, as_dialect)


def default_convert(data: Any) -> Any:
    """One sample with its NumPy arrays as tensors."""
    return converted(data, as_dialect)


class DataLoader(core.DataLoader[T_co]):
    __doc__ = core.DataLoader.__doc__

    _adopt = staticmethod(as_dialect)
    _default_collate = staticmethod(default_collate)
    _default_convert = staticmethod(default_convert)


__getattr__ = missing_names(__name__)
