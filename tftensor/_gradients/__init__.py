"""Reverse-mode gradients."""

__all__: list[str] = []
