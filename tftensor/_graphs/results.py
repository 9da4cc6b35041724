"""Making a call's results again, from the outputs of its graph."""

from __future__ import annotations

import io
import operator
import pickle
from collections import Counter
from collections.abc import Callable, Container, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .._base import ALONE, Aliases, Tensor, aliases_of, result
from .._native.handle import Handle
from ..autograd._graph import Leaf, Node
from ..autograd._state import requires_grad_
from ..autograd._views import OF_A_LEAF, UNRECORDED, node_of
from .guards import ATOMS
from .recording import UnrepeatableError

Builder = Callable[[Sequence[Any]], Any]
only_leaf: Builder = operator.itemgetter(0)


def taken_apart(made: Any, older: Container[int]) -> tuple[list[Any], Builder]:
    """The tensors and older objects in a result, and what builds its like around others."""
    if isinstance(made, Tensor) or made is None:
        return [made], only_leaf
    if type(made) is tuple and all(isinstance(item, (Tensor, *ATOMS)) for item in made):
        return list(made), tuple
    found: dict[int, tuple[int, Any]] = {}

    class Pickler(pickle.Pickler):
        def persistent_id(self, obj: Any) -> int | None:
            is_code = isinstance(obj, type | ModuleType | BuiltinFunctionType) or (
                isinstance(obj, FunctionType)
                and not (obj.__closure__ or obj.__defaults__ or obj.__kwdefaults__)
            )
            if is_code or isinstance(obj, Tensor) or id(obj) in older:
                return found.setdefault(id(obj), (len(found), obj))[0]
            return None

    try:
        Pickler(file := io.BytesIO()).dump(made)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise UnrepeatableError(f"its result cannot be made again ({error})") from None
    form = file.getvalue()

    def build(leaves: Sequence[Any]) -> Any:
        return _Unpickler(form, leaves).load()

    return [leaf for _, leaf in found.values()], build


class _Unpickler(pickle.Unpickler):
    def __init__(self, form: bytes, leaves: Sequence[Any]) -> None:
        super().__init__(io.BytesIO(form))
        self._leaves = leaves

    def persistent_load(self, pid: int) -> Any:
        return self._leaves[pid]


class Link(NamedTuple):
    """An output that is a view of another tensor in the pool, or has fixed aliases."""

    view: int
    source: int | Aliases


class Outputs:
    """Sorts objects into a *pool*: the inputs, what is kept as it is, and the graph's outputs."""

    def __init__(
        self, leaves: Sequence[Any], inputs: Sequence[Tensor], older: Sequence[Tensor]
    ) -> None:
        places = {id(x): position for position, x in reversed(list(enumerate(inputs)))}
        known = {id(x) for x in older}
        owners = {id(x._aliases): x for x in (*older, *reversed(inputs)) if _has_views(x)}
        distinct = [x for x in {id(x): x for x in leaves}.values() if id(x) not in places]
        made = [x for x in distinct if isinstance(x, Tensor) and id(x) not in known]
        sharers = Counter(id(x._aliases) for x in made if _has_views(x))
        sources: dict[int, Any] = {}
        for x in list(made):
            shared = id(x._aliases)
            if shared not in owners and sharers[shared] > 1:
                whole = owners[shared] = result(x._aliases.handle, x)
                whole._node = x._aliases.node
                made.append(whole)
            if shared in owners or x._aliases in (UNRECORDED, OF_A_LEAF):
                sources[id(x)] = owners.get(shared, x._aliases)
        is_made = {id(x) for x in made}
        rest = [*distinct, *[x for x in sources.values() if isinstance(x, Tensor)]]
        self.kept = [x for x in rest if id(x) not in places and id(x) not in is_made]
        self.first = len(inputs) + len(self.kept)  # the place of the first output
        places |= {id(x): place for place, x in enumerate([*self.kept, *made], len(inputs))}
        self.places = [places[id(leaf)] for leaf in leaves]
        self.dialects = [x._dialect for x in made]
        self.links = [Link(places[view], places.get(id(to), to)) for view, to in sources.items()]
        self.handles = [x._handle for x in made]
        # A view gets its history from its source.
        self.nodes: dict[int, Node] = {
            places[id(x)]: node for x in made if id(x) not in sources and (node := node_of(x))
        }
        self.leaves = [
            places[id(x)] for x in made if places[id(x)] in self.nodes and _is_bare_leaf(x)
        ]
        self.leaf_nodes = {self.nodes.pop(place) for place in self.leaves}

    def forget_the_call(self) -> None:
        self.handles, self.nodes, self.leaf_nodes = [], {}, set()

    def pool(self, inputs: Sequence[Tensor], handles: Sequence[Handle]) -> list[Any]:
        pool = [*inputs, *self.kept, *map(result, handles, self.dialects)]
        for place in self.leaves:
            requires_grad_(pool[place])
        return pool

    def link_views(self, pool: Sequence[Tensor]) -> None:
        """Once their sources have their histories."""
        for view, source in self.links:
            pool[view]._aliases = aliases_of(pool[source]) if isinstance(source, int) else source


def _has_views(x: Tensor) -> bool:
    return x._aliases not in (ALONE, UNRECORDED, OF_A_LEAF)


def _is_bare_leaf(x: Tensor) -> bool:
    """Whether `requires_grad_` is all that it takes to make its like."""
    node = node_of(x)
    return type(node) is Leaf and not node.hooks and type(x) is x._dialect and not _has_views(x)
