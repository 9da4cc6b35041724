#define REAL_BITS 64
#define PARTS 2
#include "kernels/templates/lane_factors.inc"
#include "kernels/templates/panels.inc"

INSTALLER(linalg_c128) {
    (void)table;
    linalg_kernels_of[TFT_C128] = (linalg_kernels){own_panels, own_lanes};
}
