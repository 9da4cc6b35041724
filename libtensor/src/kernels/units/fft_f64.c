#define REAL_BITS 64
#include "kernels/templates/fft.inc"
