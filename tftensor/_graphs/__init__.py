"""Capturing a function once, to replay it in C."""

from .compiling import compile
from .files import Graph, export, load_graph

__all__ = ["Graph", "compile", "export", "load_graph"]
