#define REAL_BITS 64
#define PARTS 1
#include "kernels/templates/lane_factors.inc"
#include "kernels/templates/panels.inc"

INSTALLER(linalg_f64) {
    (void)table;
    linalg_kernels_of[TFT_F64] = (linalg_kernels){own_panels, own_lanes};
}
