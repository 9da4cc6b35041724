"""The base of every layer and model."""

from __future__ import annotations

import reprlib
import textwrap
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .._functions.creation import asarray, zeros
from .._gradients.modes import no_grad
from .._tensor.gradients import clear_gradients
from .._tensor.tensor import Tensor
from ._parameter import Parameter

if TYPE_CHECKING:
    from typing_extensions import Self


class Mismatches(NamedTuple):
    """What `load_state_dict` passed over."""

    missing_keys: list[str]
    unexpected_keys: list[str]


def _held_in(name: str, value: Any, open_ids: set[int]) -> Iterator[tuple[str, Any]]:
    """Plain containers count too, or the layers in a list would silently never learn."""
    if isinstance(value, Module | Parameter):
        yield name, value
    elif isinstance(value, list | tuple | dict) and id(value) not in open_ids:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, Module | Parameter | list | tuple | dict):
                yield from _held_in(f"{name}.{key}", item, open_ids | {id(value)})


def _once_each(named: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    seen: set[int] = set()
    for name, value in named:
        if id(value) not in seen:
            seen.add(id(value))
            yield name, value


def _checked_entry(name: str, given: Any, like: Tensor) -> Tensor:
    """One entry of a checkpoint, which must fit the tensor that it is for."""
    values = asarray(given)
    if values.shape != like.shape or (values.dtype.kind == "c") > (like.dtype.kind == "c"):
        raise RuntimeError(
            f"load_state_dict: {name} is {values.dtype} of shape {values.shape}, "
            f"which does not fit {like.dtype} of shape {like.shape}"
        )
    return values


class Module:
    """Derive from it and define `forward`.

    Its attributes that are parameters or modules, also in lists, tuples and dicts, belong to it.
    """

    training = True
    _buffer_names: tuple[str, ...] = ()

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """What calling the module computes."""
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def __setattr__(self, name: str, value: Any) -> None:
        is_plain = isinstance(value, Tensor) and not isinstance(value, Parameter)
        if is_plain and isinstance(vars(self).get(name), Parameter):
            raise TypeError(
                f"{name} is a parameter, and a plain tensor in its place would be neither learned "
                "nor saved; assign an nn.Parameter, or copy_() into it under no_grad()"
            )
        super().__setattr__(name, value)

    def register_buffer(self, name: str, tensor: Tensor) -> None:
        """Set an attribute that is saved and moved with the parameters, but is not learned."""
        setattr(self, name, asarray(tensor))
        if name not in self._buffer_names:
            self._buffer_names += (name,)

    def _members(self) -> Iterator[tuple[str, Any]]:
        for name, value in vars(self).items():
            yield from _held_in(name, value, set())

    def _tree(self, prefix: str = "", above: tuple[int, ...] = ()) -> Iterator[tuple[str, Module]]:
        """Every path to a module, each ending in a dot. One that leads back up is left out."""
        yield prefix, self
        above = (*above, id(self))
        for name, member in self._members():
            if isinstance(member, Module) and id(member) not in above:
                yield from member._tree(f"{prefix}{name}.", above)

    def _tensors(self, with_buffers: bool) -> Iterator[tuple[str, Tensor]]:
        for prefix, module in self._tree():
            for name, member in module._members():
                if isinstance(member, Parameter):
                    yield prefix + name, member
            for name in module._buffer_names if with_buffers else ():
                yield prefix + name, getattr(module, name)

    def named_modules(self) -> Iterator[tuple[str, Module]]:
        """This module and all below it, once each, with their dotted names."""
        return _once_each((prefix[:-1], module) for prefix, module in self._tree())

    def modules(self) -> Iterator[Module]:
        """This module and all below it, once each."""
        return (module for _, module in self.named_modules())

    def named_parameters(self) -> Iterator[tuple[str, Parameter]]:
        """The parameters of all its `modules`, once each, with their dotted names."""
        return _once_each(self._tensors(with_buffers=False))

    def parameters(self) -> Iterator[Parameter]:
        """The parameters of all its `modules`, once each."""
        return (parameter for _, parameter in self.named_parameters())

    def state_dict(self) -> dict[str, Tensor]:
        """Detached views of the parameters and buffers by name, as `tftensor.save` takes them."""
        return {name: tensor.detach() for name, tensor in self._tensors(with_buffers=True)}

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> Mismatches:
        """Copy the values in. If a shape differs, or with `strict` a name, nothing changes."""
        own = dict(self._tensors(with_buffers=True))
        missing = [name for name in own if name not in state_dict]
        unexpected = [name for name in state_dict if name not in own]
        if strict and (missing or unexpected):
            raise RuntimeError(f"load_state_dict: missing {missing}, unexpected {unexpected}")
        with no_grad():
            pairs = [
                (tensor, _checked_entry(name, state_dict[name], tensor))
                for name, tensor in own.items()
                if name in state_dict
            ]
            for tensor, values in pairs:
                tensor.copy_(values)
        return Mismatches(missing, unexpected)

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and below, which `Dropout` reads. Returns this module."""
        for module in self.modules():
            module.training = mode
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Set the `grad` of every parameter to None, or else fill it with zeros."""
        clear_gradients(self.parameters(), set_to_none)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Let the parameters learn, or freeze them. Returns this module."""
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def to(self, *targets: Any, dtype: Any = None, device: str | None = None) -> Self:
        """Move the parameters and buffers, or cast the float ones, as `Tensor.to` says.

        Parameters stay the same objects, so an optimiser that has not stepped yet can be kept.
        """
        if zeros(0).to(*targets, dtype=dtype, device=device).dtype.kind != "f":
            raise TypeError("to: a module can be cast only to a real float dtype")

        def moved(tensor: Tensor) -> Tensor:
            made = tensor.to(*targets, dtype=dtype, device=device)
            return made if tensor.dtype.kind == "f" else tensor.to(device=made.device)

        with no_grad():
            for parameter in self.parameters():
                gradient, values = parameter.grad, moved(parameter)
                if values is not parameter:
                    parameter._replace_values(values)
                    parameter.grad = None if gradient is None else moved(gradient)
            for module in self.modules():
                for name in module._buffer_names:
                    setattr(module, name, moved(getattr(module, name)))
        return self

    def _settings(self) -> str:
        return ""

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        lines = "".join(
            f"({name}): {m!r}\n" for name, m in self._members() if isinstance(m, Module)
        )
        inside = "\n" + textwrap.indent(lines, "  ") if lines else self._settings()
        return f"{type(self).__name__}({inside})"
