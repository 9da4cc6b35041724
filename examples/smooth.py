"""Calls the C function of smooth.c on a tensor. With libtensor installed:

cc -shared -fPIC examples/smooth.c $(pkg-config --cflags --libs libtensor) -o libsmooth.so
python3 examples/smooth.py ./libsmooth.so
"""

import ctypes
import sys

import tftensor as tft  # first, so that the C function uses the libtensor that this has loaded

library = ctypes.CDLL(sys.argv[1])
library.tft_last_error.restype = ctypes.c_char_p


def smooth(signal: tft.Tensor, weight: float) -> tft.Tensor:
    out = ctypes.c_void_p()
    if library.smooth(ctypes.byref(out), signal.handle, ctypes.c_double(weight)) != 0:
        raise RuntimeError(library.tft_last_error().decode())
    try:
        return tft.Tensor.from_handle(out)
    finally:
        library.tft_release(out)


print(smooth(tft.tensor([8, 0, 0, 8]), 0.5).tolist())
print(tft.memory_stats()["live_arrays"], "arrays are left")
