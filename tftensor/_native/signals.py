"""The prototypes of libtensor's Fourier transforms and convolutions of signals."""

from .prototypes import maker

transforms = {name: maker(name) for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")}
convolve = maker("signal_convolve")
