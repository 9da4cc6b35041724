"""Builds the libraries that tests put in the place of a vendor's or the system's."""

from pathlib import Path

from support import run


def build(source, library, *options):
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-Wall", "-Werror"]
    run("cc", *flags, Path(__file__).with_name(source), "-o", library, *options)
    return library
