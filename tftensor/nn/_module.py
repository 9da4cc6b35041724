"""The base of every layer and model."""

from __future__ import annotations

import contextvars
import reprlib
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, Protocol, TypeVar

from .._ops.creation import asarray, zeros
from .._tensor import Tensor
from ..autograd._modes import no_grad
from ..autograd._state import clear_gradients, replace_values
from ._parameter import Parameter

if TYPE_CHECKING:
    from typing_extensions import Self

P = ParamSpec("P")
R = TypeVar("R", covariant=True)

# The ids of the modules whose methods have called a child's. A child may refer back to any of them.
_callers: contextvars.ContextVar[tuple[int, ...]] = contextvars.ContextVar("callers", default=())


class _Forwards(Protocol[P, R]):
    """Gives a type checker the signature of a module's `forward` as that of its call."""

    def forward(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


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


def _loads_itself(module: Module) -> bool:
    return getattr(module.load_state_dict, "__func__", None) is not Module.load_state_dict


class Module:
    """Derive from it and define `forward`.

    Its attributes that are parameters or modules, also in lists, tuples and dicts, belong to it.
    """

    training = True
    _buffer_names: tuple[str, ...] = ()

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """What calling the module computes."""
        raise NotImplementedError(f"{type(self).__name__} must define forward")

    def __call__(self: _Forwards[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.forward(*args, **kwargs)

    def __setattr__(self, name: str, value: Any) -> None:
        is_plain = isinstance(value, Tensor) and not isinstance(value, Parameter)
        if is_plain and isinstance(vars(self).get(name), Parameter):
            raise TypeError(
                f"{name} is a parameter, and a plain tensor in its place would be neither learned "
                "nor saved; assign an nn.Parameter, or copy_() into it under no_grad()"
            )
        if name in self._buffer_names and not isinstance(value, Module | None):
            value = asarray(value)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        if name in self._buffer_names:
            self._buffer_names = tuple(each for each in self._buffer_names if each != name)

    def register_buffer(self, name: str, tensor: Tensor | None) -> None:
        """Set an attribute that is saved and moved with the parameters, but is not learned.

        While it is None, it is left out.
        """
        setattr(self, name, None if tensor is None else asarray(tensor))
        if name not in self._buffer_names:
            self._buffer_names += (name,)

    def _members(self) -> Iterator[tuple[str, Any]]:
        for name, value in vars(self).items():
            yield from _held_in(name, value, set())

    def _own_parameters(self) -> dict[str, Tensor]:
        return {name: member for name, member in self._members() if isinstance(member, Parameter)}

    def _own_buffers(self) -> dict[str, Tensor]:
        values = {name: getattr(self, name, None) for name in self._buffer_names}
        return {name: value for name, value in values.items() if isinstance(value, Tensor)}

    def _children(self, above: tuple[int, ...]) -> Iterator[tuple[str, Module]]:
        """One that leads back up is left out."""
        for name, member in self._members():
            if isinstance(member, Module) and member is not self and id(member) not in above:
                yield name, member

    def _tree(
        self,
        prefix: str = "",
        above: tuple[int, ...] = (),
        ends_at: Callable[[Module], bool] = lambda module: False,
    ) -> Iterator[tuple[str, Module]]:
        """Every path to a module, each ending in a dot."""
        yield prefix, self
        if not (prefix and ends_at(self)):
            for name, child in self._children(above):
                yield from child._tree(f"{prefix}{name}.", (*above, id(self)), ends_at)

    def _calling(self, method: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Calls a child's method. The context is a copy, so that nothing has to be restored."""
        context = contextvars.copy_context()
        context.run(_callers.set, (*_callers.get(), id(self)))
        return context.run(method, *args, **kwargs)

    def named_modules(self) -> Iterator[tuple[str, Module]]:
        """This module and all below it, once each, with their dotted names."""
        return _once_each((prefix[:-1], module) for prefix, module in self._tree())

    def modules(self) -> Iterator[Module]:
        """This module and all below it, once each."""
        return (module for _, module in self.named_modules())

    def named_parameters(self) -> Iterator[tuple[str, Parameter]]:
        """The parameters of all its `modules`, once each, with their dotted names."""
        return _once_each(
            (prefix + name, parameter)
            for prefix, module in self._tree()
            for name, parameter in module._own_parameters().items()
        )

    def parameters(self) -> Iterator[Parameter]:
        """The parameters of all its `modules`, once each."""
        return (parameter for _, parameter in self.named_parameters())

    def state_dict(
        self,
        destination: dict[str, Tensor] | None = None,
        prefix: str = "",
        keep_vars: bool = False,
    ) -> dict[str, Tensor]:
        """Detached views of the parameters and buffers by name, as `tftensor.save` takes them.

        Each child's entries come from its own `state_dict`. They are added to `destination`, with
        `prefix` before each name. With `keep_vars`, they are the tensors themselves.
        """
        state = {} if destination is None else destination
        for name, tensor in (self._own_parameters() | self._own_buffers()).items():
            state[prefix + name] = tensor if keep_vars else tensor.detach()
        options: dict[str, Any] = (
            {"keep_vars": True} if keep_vars else {}
        )  # an override may lack it
        for name, child in self._children(_callers.get()):
            for key, value in self._calling(child.state_dict, **options).items():
                state[f"{prefix}{name}.{key}"] = value
        return state

    @no_grad()
    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> Mismatches:
        """Copy the values in. If a shape differs, or with `strict` a name, nothing changes.

        A module below that overrides this method is given its own entries, and answers for them.
        """
        own: dict[str, Tensor] = {}
        loaders: dict[str, Module] = {}
        for prefix, module in self._tree("", _callers.get(), _loads_itself):
            if prefix and _loads_itself(module):
                loaders[prefix] = module
            else:
                tensors = module._own_parameters() | module._own_buffers()
                own.update((prefix + name, tensor) for name, tensor in tensors.items())
        missing = [name for name in own if name not in state_dict]
        unexpected = [n for n in state_dict if n not in own and not str(n).startswith((*loaders,))]
        if strict and (missing or unexpected):
            raise RuntimeError(f"load_state_dict: missing {missing}, unexpected {unexpected}")
        pairs = [
            (tensor, _checked_entry(name, state_dict[name], tensor))
            for name, tensor in own.items()
            if name in state_dict
        ]
        options = {} if strict else {"strict": False}  # an override may lack it
        for prefix, module in loaders.items():
            part = {n[len(prefix) :]: v for n, v in state_dict.items() if n.startswith(prefix)}
            passed_over = self._calling(module.load_state_dict, part, **options)
            missing += [prefix + n for n in getattr(passed_over, "missing_keys", ())]
            unexpected += [prefix + n for n in getattr(passed_over, "unexpected_keys", ())]
        for tensor, values in pairs:
            tensor.copy_(values)
        return Mismatches(missing, unexpected)

    def train(self, mode: bool = True) -> Self:
        """Set `training`, which `Dropout` reads, and call each child's `train`. Returns itself."""
        self.training = mode
        for _, child in _once_each(self._children(_callers.get())):
            self._calling(child.train, mode)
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

    @no_grad()
    def to(self, *targets: Any, dtype: Any = None, device: str | None = None) -> Self:
        """Move the parameters and buffers, or cast the float ones, as `Tensor.to` says.

        Parameters stay the same objects, so an optimiser that has not stepped yet can be kept.
        """
        if zeros(0).to(*targets, dtype=dtype, device=device).dtype.kind != "f":
            raise TypeError("to: a module can be cast only to a real float dtype")

        def moved(tensor: Tensor) -> Tensor:
            made = tensor.to(*targets, dtype=dtype, device=device)
            return made if tensor.dtype.kind == "f" else tensor.to(device=made.device)

        for parameter in self.parameters():
            gradient, values = parameter.grad, moved(parameter)
            if values is not parameter:
                replace_values(parameter, values)
                parameter.grad = None if gradient is None else moved(gradient)
        for module in self.modules():
            for name, buffer in module._own_buffers().items():
                setattr(module, name, moved(buffer))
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
