"""Helpers for layers."""

from . import rnn

__all__ = ["rnn"]
