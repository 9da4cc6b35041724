"""The boundary with libtensor: the only code that calls through ctypes."""
