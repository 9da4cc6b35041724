#define REAL_BITS 32
#include "kernels/templates/tap_sums.inc"

#include "kernels/templates/depthwise.inc"
#include "kernels/templates/winograd.inc"

#ifdef HAS_BF16_PAIRS
static void sum_pairs(const tap_sums *s, const tap_extras *e) { sum_taps(s, e, PAIRS_IN_LANES); }
#endif

INSTALLER(convolution_f32) {
    install_tap_sums(&table->of[TFT_F32].convolution, &layers_f32);
#ifdef HAS_BF16_PAIRS
    layers_f32.sum_pairs = sum_pairs;
#endif
    install_depthwise(&layers_f32);
    install_winograd(&table->of[TFT_F32].convolution, &layers_f32);
}
