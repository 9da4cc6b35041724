#define REAL_BITS 32
#include "kernels/templates/fft.inc"
