"""Runs an operation on tensors that need gradients, and puts it on the tape.

While gradients are recorded, the `_handle` of such a tensor raises NeedsGradient. So code that
knows nothing of gradients fails instead of dropping one, and plain tensors pay for no check. An
operation joins in by catching that and calling `record`, which `@differentiable` does for it.
"""

from __future__ import annotations

import copy
import functools
import inspect
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from .._native import storage
from .base import NeedsGradient, TensorBase, result
from .importing import beside, is_number, share
from .tape import Node, Snapshot, mode

if TYPE_CHECKING:
    from .tensor import Tensor
    from .tracked import TrackedTensor

F = TypeVar("F", bound=Callable[..., Any])
Partial = Callable[..., Any]

_FACTS = ("shape", "strides")


class Rule:
    """The gradient of each operand of one operation. See `_gradients/rules.py`."""

    __slots__ = ("partials", "plans", "takes_sequence")

    def __init__(self, partials: Mapping[str, Partial | None], takes_sequence: bool) -> None:
        self.partials = partials
        self.takes_sequence = takes_sequence
        self.plans: dict[tuple[str, ...], _Plan] = {}


RULES: dict[str, Rule] = {}
_NO_RULE = Rule({}, False)


class _Plan:
    """What to save and what to call, given which operands need gradients."""

    __slots__ = ("arguments", "facts", "operands", "partials", "takes_sequence", "wants_out")

    def __init__(self, rule: Rule, tracked: tuple[str, ...]) -> None:
        self.partials = [
            (partial, tuple(inspect.signature(partial).parameters)[1:])
            for partial in (rule.partials[name] for name in tracked)
            if partial is not None
        ]
        wanted = {name for _, names in self.partials for name in names}
        parts = {name: name.rpartition("_") for name in wanted}
        self.facts = [
            (name, owner, fact)
            for name, (owner, _, fact) in parts.items()
            if fact in _FACTS and owner in rule.partials
        ]
        self.operands = wanted & rule.partials.keys()
        self.arguments = wanted - self.operands - {"out"} - {name for name, _, _ in self.facts}
        self.wants_out = "out" in wanted
        self.takes_sequence = rule.takes_sequence

    def save(self, given: Mapping[str, Any]) -> dict[str, Any]:
        saved = {name: _saved_argument(given[name]) for name in self.arguments}
        for name in self.operands:
            saved[name] = _saved_operand(given[name], given.values())
        for name, owner, fact in self.facts:
            if self.takes_sequence:
                saved[name] = [getattr(_as_tensor(item), fact) for item in given[owner]]
            else:
                saved[name] = getattr(_as_tensor(given[owner]), fact)
        return saved

    def __call__(self, gradient: Tensor, saved: dict[str, Any]) -> list[Any]:
        known = {name: _recalled(value) for name, value in saved.items()}
        shares = [partial(gradient, *[known[n] for n in names]) for partial, names in self.partials]
        return [shares[0][i] for i in saved["positions"]] if self.takes_sequence else shares


def _as_tensor(value: Any) -> TensorBase:
    return value if isinstance(value, TensorBase) else result(share(value))


def _saved_operand(value: Any, operands: Iterable[Any] = ()) -> Any:
    if isinstance(value, TensorBase):
        return Snapshot(value)
    if value is None or is_number(value):
        return value
    return Snapshot(result(share(beside(value, operands))))


def _saved_argument(value: Any) -> Any:
    """Such as axes or an index, out of reach of what the caller does to it later."""
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, TensorBase | np.ndarray):
        return _saved_operand(value)
    if isinstance(value, tuple):
        return tuple(map(_saved_argument, value))
    if isinstance(value, slice):
        bounds = value.start, value.stop, value.step
        return slice(*(None if bound is None else operator.index(bound) for bound in bounds))
    return copy.deepcopy(value)


def _recalled(value: Any) -> Any:
    kind = type(value)
    if kind is Snapshot:
        return value.recall()
    return tuple(map(_recalled, value)) if kind is tuple else value


@functools.cache
def _parameters(function: Callable[..., Any]) -> tuple[list[str], dict[str, Any]]:
    """The names of the positional ones, of which a rule calls the first x, and all defaults."""
    listed = inspect.signature(function).parameters.values()
    names = [p.name for p in listed if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    # None holds the place of a missing argument until the function itself objects.
    return names, {p.name: None if p.default is p.empty else p.default for p in listed}


def _untracked(value: Any) -> Any:
    return value._alias() if isinstance(value, TensorBase) and value._node is not None else value


def _plan_for(rule: Rule, tracked: tuple[str, ...]) -> _Plan | None:
    if not all(operand in rule.partials for operand in tracked):
        return None
    rule.plans[tracked] = plan = _Plan(rule, tracked)
    return plan


def _missing_rule(name: str) -> RuntimeError:
    return RuntimeError(
        f"{name} has no gradient, but was given a tensor that requires one; detach() that first"
    )


def record_call(
    name: str,
    given: dict[str, Any],
    run: Callable[[], Any],
    target: TensorBase | None = None,
    may_alias: bool = False,
) -> Any:
    """`given` has the arguments as the rule names them, and `run` computes without the tape."""
    rule = RULES.get(name, _NO_RULE)
    tracked = tuple(
        [key for key, v in given.items() if isinstance(v, TensorBase) and v._node is not None]
    )
    sources: list[TrackedTensor] = [given[key] for key in tracked if rule.partials.get(key)]
    if rule.takes_sequence:
        positions = [i for i, item in enumerate(given["x"]) if _untracked(item) is not item]
        tracked, sources = ("x", *tracked), [given["x"][i] for i in positions]
    plan = rule.plans.get(tracked) or _plan_for(rule, tracked)

    if target is not None:
        if target.dtype.kind in "biu" or (plan and not sources and target._node is None):
            run()
            return target
        if plan is None:
            raise _missing_rule(name)
        cast("Tensor", target)._check_write(name)

    parents = [source._current_node() for source in sources]
    saved = plan.save(given) if plan and parents else {}
    out: Any = run()
    if target is not None:
        out = cast("Any", target)
    elif plan and not parents:
        return out
    elif not hasattr(out, "_layout"):  # not one tensor
        raise _missing_rule(name)
    elif out._layout.dtype.kind != "f":
        if out.dtype.kind == "c":
            raise RuntimeError(f"{name}: a complex result cannot have a gradient; use detach()")
        return out
    if plan is None:
        raise _missing_rule(name)

    if plan.wants_out:
        saved["out"] = Snapshot(out)
    if rule.takes_sequence:
        saved["positions"] = positions
    is_large = Snapshot in map(type, saved.values())
    node = Node(out._layout, name, parents, plan, saved, is_large)
    if target is not None:
        return out._tracked()._note_write(node)
    if may_alias:
        identity = storage.identity(out._raw)
        for source in sources:
            if storage.identity(source._raw) == identity:
                return source._note_view(out, node)
    return out._track(node)


def record(
    name: str,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    in_place: bool = False,
) -> Any:
    """Calls the function with plain tensors in the place of those that need gradients.

    One that it overlooks, deep in an argument, still raises when the function uses it.
    """
    names, defaults = _parameters(function)
    given = {**defaults, **dict(zip(names, args, strict=False)), **kwargs}
    given["x"] = first = given.pop(names[0])
    plain = [*map(_untracked, args[: len(names)]), *args[len(names) :]]
    options = {key: _untracked(value) for key, value in kwargs.items()}
    if RULES.get(name, _NO_RULE).takes_sequence:
        given["x"] = list(first)
        items = list(map(_untracked, given["x"]))
        if args:
            plain[0] = items
        else:
            options[names[0]] = items
    target = first if in_place else None
    return record_call(name, given, lambda: function(*plain, **options), target, may_alias=True)


def record_operation(
    name: str, compute: Callable[..., Any], values: Sequence[Any], target: TensorBase | None = None
) -> Any:
    """The same for an element-wise operation, whose operands a rule calls x, y, z and w."""
    given = dict(zip("xyzw", values, strict=False))
    return record_call(name, given, lambda: compute(*map(_untracked, values)), target)


def differentiable(name: str, in_place: bool = False) -> Callable[[F], F]:
    """Lets a function take tensors that need gradients, by the rule of that name.

    It must read the handles of all its operands before it changes anything. With `in_place`, it
    writes into its first argument. It needs no rule if its result is of integers or bool.
    """

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def hooked(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except NeedsGradient:
                pass  # not handled here, where the traceback would keep temporary views alive
            return record(name, function, args, kwargs, in_place)

        return cast("F", hooked)

    return decorate


def as_one_step(name: str) -> Callable[[F], F]:
    """The same, but it looks at the arguments first, and so costs every caller a little.

    It suits TrackedTensor's own methods, and a function of several operations that has a rule.
    """

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def hooked(*args: Any, **kwargs: Any) -> Any:
            if mode.recording:
                for value in args:
                    if isinstance(value, TensorBase) and value._node is not None:
                        return record(name, function, args, kwargs)
            return function(*args, **kwargs)

        return cast("F", hooked)

    return decorate
