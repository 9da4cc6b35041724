#define REAL_BITS 64
#include "kernels/templates/real_gemm.inc"

INSTALLER(gemm_f64) { table->of[TFT_F64].gemm = own_gemm; }
