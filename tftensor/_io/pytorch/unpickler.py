"""Runs a pickle's opcodes without trusting them.

Python's own unpickler lets a few bytes allocate gigabytes, overflow the C stack, or set attributes
on whatever it can name. This one imports nothing, and leaves every name and call to its `Rules`.
"""

import pickletools
from collections.abc import Iterable, Iterator
from typing import IO, Any, Protocol

from ...errors import FormatError

MOST_DEPTH = 200
_MOST_KEY_PARTS = 256
_MOST_INTEGER_BITS = 1 << 15
_WORK_PER_BYTE = 8
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
_LITERALS = {
    "BININT", "BININT1", "BININT2", "BINFLOAT", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8",
    "BINBYTES", "SHORT_BINBYTES", "BINBYTES8", "BYTEARRAY8",
}  # fmt: skip
_TUPLE_LENGTHS = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_SIZED = (str, bytes, bytearray, list, tuple, dict, set, frozenset)
_MISUSE = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)


class Rules(Protocol):
    def find(self, name: str) -> Any: ...
    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any: ...
    def create(self, cls: Any, arguments: tuple[Any, ...]) -> Any: ...
    def set_state(self, target: Any, state: Any) -> None: ...
    def persistent(self, identity: Any) -> Any: ...
    def is_trusted(self, cls: type) -> bool: ...


def checked_key(key: Any) -> Any:
    """Hashing a tuple recurses in C with no limit, and visits a shared part again each time."""
    parts = [key]
    for part in parts:
        if isinstance(part, tuple | frozenset):
            if len(parts) + len(part) > _MOST_KEY_PARTS:
                raise FormatError(f"a key has more than {_MOST_KEY_PARTS} parts")
            parts.extend(part)
    return key


def levels(root: Any) -> Iterator[list[Any]]:
    """The root, what it contains, what that contains, and so on. Each container is opened once."""
    level, seen = [root], set()
    while level:
        yield level
        containers, level = level, []
        for item in containers:
            if isinstance(item, list | tuple | dict | set | frozenset) and id(item) not in seen:
                seen.add(id(item))
                level.extend(item)
                if isinstance(item, dict):
                    level.extend(dict.values(item))


class Unpickler:
    """It reads one pickle, from a stream that gives no more than it holds whatever is asked."""

    def __init__(self, rules: Rules, encoding: str = "utf-8") -> None:
        self._rules, self._encoding = rules, encoding
        self._stack: list[Any] = []
        self._below: list[list[Any]] = []  # the stack under each mark
        self._memo: dict[int, Any] = {}
        self._work = self._length = 0

    def load(self, stream: IO[bytes]) -> Any:
        origin, name = stream.tell(), "the start"
        try:
            for opcode, argument, position in pickletools.genops(stream):
                name, self._length = opcode.name, (position or origin) - origin
                self._run(name, argument)
            return self._stack.pop()
        except FormatError:
            raise
        except _MISUSE as error:
            raise FormatError(
                f"the pickle is cut short or damaged, at or after {name} in byte {self._length}: "
                f"{str(error)[:200]}"
            ) from error

    def _run(self, name: str, argument: Any) -> None:
        stack = self._stack
        if name in ("BINPUT", "LONG_BINPUT"):
            self._memo[argument] = stack[-1]
        elif name in _LITERALS:
            stack.append(argument)
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(self._memo[argument])
        elif name == "MARK":
            self._below.append(stack)
            self._stack = []
        elif name in _CONSTANTS:
            stack.append(_CONSTANTS[name])
        elif name in _TUPLE_LENGTHS:
            stack.append(self._popped(_TUPLE_LENGTHS[name]))
        elif name in _EMPTY:
            stack.append(_EMPTY[name]())
        elif name not in ("PROTO", "FRAME", "STOP"):
            self._compose(name, argument)

    def _compose(self, name: str, argument: Any) -> None:
        rules = self._rules
        match name:
            case "TUPLE":
                self._push(tuple(self._marked()))
            case "REDUCE" | "NEWOBJ":
                function, arguments = self._popped(2)
                if type(arguments) is not tuple:
                    raise TypeError("the arguments are not a tuple")
                self._charge(arguments)
                self._push((rules.call if name == "REDUCE" else rules.create)(function, arguments))
            case "BINPERSID":
                self._push(rules.persistent(self._stack.pop()))
            case "GLOBAL":
                self._push(rules.find(argument.replace(" ", ".", 1)))
            case "STACK_GLOBAL":
                self._push(rules.find(".".join(self._popped(2))))
            case "BUILD":
                state = self._stack.pop()
                self._charge(state if type(state) is tuple else (state,))
                rules.set_state(self._stack[-1], state)
            case "SETITEM" | "SETITEMS":
                items = self._popped(2) if name == "SETITEM" else self._marked()
                target = self._target(dict)
                for key, value in zip(items[::2], items[1::2], strict=True):
                    target[checked_key(key)] = value
            case "APPEND" | "APPENDS":
                items = self._popped(1) if name == "APPEND" else self._marked()
                self._target(list).extend(items)
            case "ADDITEMS":
                items = self._marked()
                self._target(set).update(map(checked_key, items))
            case "FROZENSET":
                self._push(frozenset(map(checked_key, self._marked())))
            case "MEMOIZE":
                self._memo[len(self._memo)] = self._stack[-1]
            case "LONG1" | "LONG4" | "INT" | "LONG":
                if argument.bit_length() > _MOST_INTEGER_BITS:
                    raise FormatError(f"an integer has more than {_MOST_INTEGER_BITS} bits")
                self._push(argument)
            case "BINSTRING" | "SHORT_BINSTRING":  # of Python 2
                raw = argument.encode("latin-1")
                self._push(raw if self._encoding == "bytes" else raw.decode(self._encoding))
            case "POP":
                self._stack.pop()
            case "POP_MARK":
                self._marked()
            case _:
                raise FormatError(f"the pickle has the opcode {name}, which checkpoints do not use")

    def _push(self, value: Any) -> None:
        self._stack.append(value)

    def _popped(self, count: int) -> tuple[Any, ...]:
        if len(self._stack) < count:
            raise IndexError("the stack is too short")
        items = tuple(self._stack[-count:])
        del self._stack[-count:]
        return items

    def _marked(self) -> tuple[Any, ...]:
        items, self._stack = self._stack, self._below.pop()
        return tuple(items)

    def _target(self, kind: type) -> Any:
        target = self._stack[-1]
        if not isinstance(target, kind) and not self._rules.is_trusted(type(target)):
            raise TypeError(f"a {type(target).__name__} is not a {kind.__name__}")
        return target

    def _charge(self, arguments: Iterable[Any]) -> None:
        """A call may copy its arguments, and a pickle can pass a large one again in a few bytes."""
        self._work += sum(1 + len(a) if isinstance(a, _SIZED) else 1 for a in arguments)
        if self._work > _WORK_PER_BYTE * self._length:
            raise FormatError("the pickle expands to far more than its own size")
