"""Batches of sequences of different lengths: padded, or packed for a recurrent layer.

>>> rnn = tft.nn.utils.rnn
>>> packed = rnn.pack_sequence([tft.tensor([1, 2, 3]), tft.tensor([4])])
>>> packed.data.tolist(), packed.batch_sizes.tolist()
([1, 4, 2, 3], [2, 1, 1])
>>> [each.tolist() for each in rnn.pad_packed_sequence(packed, batch_first=True)]
[[[1, 2, 3], [4, 0, 0]], [3, 1]]
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex

from ..._base import result
from ..._ops import reductions
from ..._ops.creation import arange, asarray
from ..._ops.joining import concat
from ..._ops.operands import require_tensor
from ..._ops.selection import nonzero
from ..._tensor import Tensor
from ...dtypes import float16, float32, float64, int32, int64
from ...errors import ShapeError

__all__ = [
    "PackedSequence", "invert_permutation", "pack_padded_sequence", "pack_sequence",
    "pad_packed_sequence", "pad_sequence", "unpack_sequence", "unpad_sequence",
]  # fmt: skip

Lengths = Tensor | Sequence[SupportsIndex]


def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    """The positions that undo it, or None for None."""
    if permutation is None:
        return None
    inverse = permutation.new_zeros(permutation.shape)
    inverse[permutation] = arange(permutation.numel(), dtype=inverse.dtype, device=inverse.device)
    return inverse


class _Fields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_Fields):
    """Sequences without padding, as `pack_padded_sequence` and `pack_sequence` make them.

    `data` holds step 0 of every sequence, longest first, then step 1 of those that have one, and
    so on. `batch_sizes` counts each step's sequences, and stays on the CPU. `sorted_indices` gives
    each sequence's place in the original batch, or is None if that was in order.
    """

    __slots__ = ()

    def __new__(
        cls, data: Tensor, batch_sizes: Tensor, sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> PackedSequence:  # fmt: skip
        if require_tensor("PackedSequence: batch_sizes", batch_sizes).device != "cpu":
            raise ValueError(f"PackedSequence: batch_sizes is on {batch_sizes.device}, not the CPU")
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *targets: Any, **options: Any) -> PackedSequence:
        """With the data moved or cast, as `Tensor.to` says. The indices follow it to a device."""
        data = self.data.to(*targets, **options)
        if data is self.data:
            return self
        indices = [None if each is None else each.to(data.device) for each in self[2:]]
        return type(self)(data, self.batch_sizes, *indices)

    def pin_memory(self) -> PackedSequence:
        """With the data and the indices in pinned memory."""
        indices = [None if each is None else each.pin_memory() for each in self[2:]]
        return type(self)(self.data.pin_memory(), self.batch_sizes, *indices)

    def is_pinned(self) -> bool:
        """Whether the data is in pinned memory."""
        return self.data.is_pinned()

    @property
    def is_cuda(self) -> bool:
        """Whether the data is on a CUDA device."""
        return self.data.is_cuda

    def cpu(self) -> PackedSequence:
        """On the CPU."""
        return self.to("cpu")

    def cuda(self) -> PackedSequence:
        """On the first CUDA device."""
        return self.to("cuda")

    def half(self) -> PackedSequence:
        """With float16 data."""
        return self.to(float16)

    def float(self) -> PackedSequence:
        """With float32 data."""
        return self.to(float32)

    def double(self) -> PackedSequence:
        """With float64 data."""
        return self.to(float64)

    def int(self) -> PackedSequence:
        """With int32 data."""
        return self.to(int32)

    def long(self) -> PackedSequence:
        """With int64 data."""
        return self.to(int64)


def _checked_lengths(name: str, lengths: Lengths, padded: Tensor, batch_first: bool) -> Tensor:
    """As int64 on the CPU, in the dialect of the sequences."""
    if require_tensor(name, padded).ndim < 2:
        raise ShapeError(f"{name}: needs axes of steps and of sequences, not shape {padded.shape}")
    steps, batch = padded.shape[batch_first], padded.shape[not batch_first]
    counts = asarray(lengths).cpu().to(int64)
    if counts.shape != (batch,):
        raise ShapeError(f"{name}: {batch} sequences cannot have lengths of shape {counts.shape}")
    least, most = (int(reductions.min(counts)), int(reductions.max(counts))) if batch else (0, 0)
    if least < 0 or most > steps:
        raise ValueError(f"{name}: lengths from {least} to {most} do not fit {steps} steps")
    return result(counts._handle, padded)


def _places(present: Tensor, order: Tensor | None, batch_first: bool) -> tuple[Tensor, Tensor]:
    """Where packed rows lie among padded ones, from flags by step and by sorted sequence."""
    steps, sequences = nonzero(present)
    if order is not None:
        sequences = order.cpu()[sequences]
    return (sequences, steps) if batch_first else (steps, sequences)


def pack_padded_sequence(
    input: Tensor, lengths: Lengths, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Drop the padding of (steps, batch, ...). With `enforce_sorted` no length may rise."""
    name, batch_first = "pack_padded_sequence", bool(batch_first)
    counts = _checked_lengths(name, lengths, input, batch_first)
    if counts.numel() == 0 or int(reductions.min(counts)) == 0:
        raise ValueError(f"{name}: needs at least one sequence, and at least one step in each")
    order = None if enforce_sorted else counts.argsort(descending=True, stable=True)
    if order is not None:
        counts = counts[order]
    elif (counts[1:] > counts[:-1]).any():
        raise ValueError(f"{name}: the lengths must never rise; or pass enforce_sorted=False")
    present = counts > arange(int(counts[0]))[:, None]
    data = input[_places(present, order, batch_first)]
    return PackedSequence(data, present.sum(1), None if order is None else order.to(input.device))


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    """(steps, batch, ...) in the original order, and the lengths. `total_length` adds steps."""
    name = "pad_packed_sequence"
    if not isinstance(sequence, PackedSequence):
        raise TypeError(f"{name}: needs a PackedSequence, not {type(sequence).__name__}")
    data, sizes, order, inverse = sequence
    if total_length is not None and total_length < sizes.numel():
        raise ValueError(
            f"{name}: total_length is {total_length}, but the longest sequence has {sizes.numel()}"
        )
    steps, batch = sizes.numel() if total_length is None else total_length, int(sizes[0])
    present = sizes[:, None] > arange(batch)
    places = _places(present, order, batch_first)
    if data.shape[:1] != places[0].shape:
        raise ShapeError(f"{name}: data of shape {data.shape} does not fit the batch_sizes")
    front = (batch, steps) if batch_first else (steps, batch)
    padded = data.new_full((*front, *data.shape[1:]), padding_value)
    padded[places] = data
    lengths = present.sum(0)
    return padded, lengths if inverse is None else lengths[inverse.cpu()]


def pad_sequence(
    sequences: Iterable[Tensor], batch_first: bool = False, padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:  # fmt: skip
    """Stack tensors of (length, ...) as (longest, batch, ...), in the dtype of the first."""
    name = "pad_sequence"
    if padding_side not in ("left", "right"):
        raise ValueError(f"{name}: padding_side must be 'left' or 'right', not {padding_side!r}")
    parts = [require_tensor(name, each) for each in sequences]
    if not parts:
        raise ValueError(f"{name}: needs at least one sequence")
    first = parts[0]
    for each in parts:
        if each.ndim == 0 or each.shape[1:] != first.shape[1:]:
            raise ShapeError(
                f"{name}: shapes {first.shape} and {each.shape} must have a length, and differ "
                "in nothing else"
            )
    lengths = asarray([each.shape[0] for each in parts])[:, None]
    longest = max(each.shape[0] for each in parts)
    steps = arange(longest)
    present = steps < lengths if padding_side == "right" else steps >= longest - lengths
    front = present.shape if batch_first else present.shape[::-1]
    padded = first.new_full((*front, *first.shape[1:]), padding_value)
    places = nonzero(present)
    padded[places if batch_first else places[::-1]] = concat([p.to(first.dtype) for p in parts])
    return padded


def unpad_sequence(
    padded_sequences: Tensor, lengths: Lengths, batch_first: bool = False
) -> list[Tensor]:
    """Each sequence of (steps, batch, ...) up to its length, as a copy."""
    counts = _checked_lengths("unpad_sequence", lengths, padded_sequences, bool(batch_first))
    by_sequence = padded_sequences if batch_first else padded_sequences.transpose(0, 1)
    return [by_sequence[i, :count].clone() for i, count in enumerate(counts.tolist())]


def pack_sequence(sequences: Iterable[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack tensors of (length, ...). With `enforce_sorted` no length may rise."""
    parts = list(sequences)
    padded = pad_sequence(parts)
    return pack_padded_sequence(padded, [p.shape[0] for p in parts], False, enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """The sequences, in their original order."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
