"""What the tests of the installed C library share."""

import sys

from support import run

WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")


def install(folder):
    """Returns the prefix, which has since been moved to a name with a space."""
    run(sys.executable, "build.py", "install", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "my prefix")
