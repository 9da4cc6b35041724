#define REAL_BITS 32
#define PARTS 1
#include "kernels/templates/panels.inc"

INSTALLER(linalg_f32) {
    (void)table;
    linalg_kernels_of[TFT_F32] = (linalg_kernels){own_panels};
}
