#define REAL_BITS 64
#include "kernels/templates/tap_sums.inc"

INSTALLER(convolution_f64) { install_tap_sums(&table->of[TFT_F64].convolution, &layers_f64); }
