/* Sorts signed integers of 32 and 64 bits. Every dtype is sorted as one of them; see keys.c. */
#include "kernels/kernels.h"
#include "kernels/simd/sorting.h"

#define KEY_BITS 32
#include "kernels/templates/quicksort.inc"
#define KEY_BITS 64
#include "kernels/templates/quicksort.inc"

INSTALLER(sort) {
    prepare_splits();
    table->sort32 = kernels_32;
    table->sort64 = kernels_64;
}
