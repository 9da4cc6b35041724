#define REAL_BITS 32
#define PARTS 2
#include "kernels/templates/panels.inc"

INSTALLER(linalg_c64) {
    (void)table;
    linalg_kernels_of[TFT_C64] = (linalg_kernels){own_panels};
}
