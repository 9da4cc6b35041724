#define REAL_BITS 32
#include "kernels/templates/tap_sums.inc"
#include "kernels/templates/winograd.inc"

INSTALLER(convolution_f32) {
    install_tap_sums(&table->of[TFT_F32].convolution);
    install_winograd(&table->of[TFT_F32].convolution);
}
