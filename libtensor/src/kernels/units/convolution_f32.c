#define REAL_BITS 32
#include "kernels/templates/tap_sums.inc"

#include "kernels/templates/depthwise.inc"
#include "kernels/templates/winograd.inc"

INSTALLER(convolution_f32) {
    install_tap_sums(&table->of[TFT_F32].convolution, &layers_f32);
    install_depthwise(&layers_f32);
    install_winograd(&table->of[TFT_F32].convolution, &layers_f32);
}
