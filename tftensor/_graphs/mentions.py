"""Which variables and attributes a piece of code may read, from its bytecode."""

from __future__ import annotations

import dis
import functools
import sys
from types import CodeType
from typing import NamedTuple

_LIBRARIES = sys.stdlib_module_names | {"numpy", "tftensor"}
_ATTRIBUTE_OPCODES = {"LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR", "DELETE_ATTR", "IMPORT_FROM"}
_VARIABLE_OPCODES = {
    "LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "STORE_DEREF",
}  # fmt: skip


def is_library(module: object) -> bool:
    """Whether the code of the module of that name is known to read none of its user's state."""
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


class Names(NamedTuple):
    used: frozenset[str]
    tallied: frozenset[str]  # only as in `calls += 1`, `calls[0] += 1` or `calls.append(x)`


class Mentions(NamedTuple):
    variables: Names  # global and free
    attributes: Names
    strings: frozenset[str]  # which may be keys, or go to getattr
    imports: frozenset[str]
    methods: frozenset[str]  # attributes that it calls, as in `optimizer.step()`


def _tally_length(following: list[dis.Instruction]) -> int:
    """If a loaded value is only added to, how many more instructions take part. Otherwise 0."""
    first, second = following[:2]
    if first.opname in _ATTRIBUTE_OPCODES:
        return int(first.argval == "append")
    if first.opname not in ("LOAD_CONST", "LOAD_SMALL_INT"):
        return 0
    if second.opname in ("COPY", "DUP_TOP_TWO"):
        return 2
    if second.argrepr != "+=" and second.opname != "INPLACE_ADD":
        return 0
    return 3 + (following[2].opname in ("SWAP", "ROT_TWO"))


def _loads_a_method(step: dis.Instruction) -> bool:
    is_flagged = sys.version_info >= (3, 12) and step.opname == "LOAD_ATTR" and (step.arg or 0) & 1
    return step.opname == "LOAD_METHOD" or bool(is_flagged)


@functools.lru_cache(maxsize=4096)
def mentions_of(code: CodeType) -> Mentions:
    """Those of the functions within it count too."""
    variables: tuple[set[str], set[str]] = set(), set()
    attributes: tuple[set[str], set[str]] = set(), set()
    strings: set[str] = set()
    imports: set[str] = set()
    methods: set[str] = set()
    waiting = [code]
    while waiting:
        part = waiting.pop()
        constants = list(part.co_consts)
        for constant in constants:
            constants += constant if isinstance(constant, tuple | frozenset) else ()
        waiting += [constant for constant in constants if isinstance(constant, CodeType)]
        strings.update(constant for constant in constants if isinstance(constant, str))
        steps = [step for step in dis.get_instructions(part) if step.opname != "EXTENDED_ARG"]
        imports.update(step.argval for step in steps if step.opname == "IMPORT_NAME")
        skipped_to = 0
        for position, step in enumerate(steps[:-1]):
            is_attribute = step.opname in _ATTRIBUTE_OPCODES
            if position < skipped_to or not (is_attribute or step.opname in _VARIABLE_OPCODES):
                continue
            if step.opname.endswith("DEREF") and step.argval not in code.co_freevars:
                continue
            following = steps[position + 1 : position + 4]
            may_tally = step.opname.startswith("LOAD") and len(following) == 3
            length = _tally_length(following) if may_tally else 0
            if length == 0 and _loads_a_method(step):
                methods.add(step.argval)
            else:
                (attributes if is_attribute else variables)[length > 0].add(step.argval)
            skipped_to = position + 1 + length
    names = [
        Names(frozenset(used), frozenset(rest - used)) for used, rest in (variables, attributes)
    ]
    return Mentions(names[0], names[1], *map(frozenset, (strings, imports, methods)))
