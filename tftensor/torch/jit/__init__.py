"""TorchScript's annotations. Scripting changes no result, so code stays as it is."""

from typing import Any
from typing import Final as Final

from .._missing import missing_names, unchanged

script = ignore = unused = export = interface = script_if_tracing = _script_if_tracing = unchanged


def annotate(the_type: Any, the_value: Any) -> Any:
    return the_value


def is_scripting() -> bool:
    return False


is_tracing = is_scripting

__getattr__ = missing_names(__name__)
