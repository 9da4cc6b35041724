"""Ways to declare a function of libtensor. Each takes its name without the `tft_`."""

from collections.abc import Callable
from ctypes import byref, c_int, c_void_p
from typing import Any

from .handle import Handle, check, last_error
from .library import library, library_with_gil


def declare(name: str, result: Any, *argtypes: Any, gil: bool = False) -> Any:
    function = (library_with_gil if gil else library)[f"tft_{name}"]
    function.restype = result
    if argtypes:
        function.argtypes = argtypes
    return function


def maker(name: str, *argtypes: Any) -> Callable[..., Handle]:
    """Without argtypes the arguments must be fit for a `fast_` call."""
    function = declare(name, c_int, *((c_void_p, *argtypes) if argtypes else ()))

    def make(*arguments: Any) -> Handle:
        out = Handle()
        if function(byref(out), *arguments):
            raise last_error()
        return out

    return make


def action(name: str, *argtypes: Any) -> Callable[..., None]:
    function = declare(name, c_int, *argtypes)
    return lambda *arguments: check(function(*arguments))


def query(name: str, answer: Any, *argtypes: Any) -> Callable[..., Any]:
    function = declare(name, c_int, c_void_p, *argtypes)

    def ask(*arguments: Any) -> Any:
        out = answer()
        check(function(byref(out), *arguments))
        return out

    return ask
