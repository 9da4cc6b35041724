"""The commands of build.py. They need nothing but the standard library."""
