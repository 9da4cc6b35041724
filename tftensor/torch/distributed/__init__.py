"""Only the questions by which code finds out that it runs alone."""

from .._missing import missing_names


def is_available() -> bool:
    return False


is_initialized = is_available

__getattr__ = missing_names(__name__)
