/* Fills the kernel table at load. */
#include "kernels/block_tiles.h"
#include "kernels/fft.h"
#include "kernels/filters.h"
#include "kernels/kernels.h"
#include "kernels/layers.h"
#include "kernels/sliding_dots.h"
#include "kernels/statistics.h"
#include "runtime/processor.h"

kernel_table kernels;
fft_kernels fft_kernels_f32, fft_kernels_f64;
sliding_dot_kernel sliding_dot_kernels[2][2];
block_tile_kernels block_tiles[BLOCK_FORMAT_SLOTS];
layer_kernels layers_f32, layers_f64;
filter_kernel_table filter_kernels;
statistics_kernel_table statistics_kernels;
static isa chosen;

/* The files of units/, each built once per instruction set. */
/* clang-format off */
#define UNITS(X, set) \
    X(boolean, set) X(u8, set) X(u16, set) X(u32, set) X(u64, set) X(i8, set) X(i16, set) \
    X(i32, set) X(i64, set) X(f32, set) X(f64, set) X(c64, set) X(c128, set) X(move, set) \
    X(gemm_f32, set) X(gemm_f64, set) \
    X(fft_f32, set) X(fft_f64, set) X(sliding_dots, set) \
    X(linalg_f32, set) X(linalg_f64, set) X(linalg_c64, set) X(linalg_c128, set) \
    X(images_f32, set) X(images_f64, set) X(convolution_f32, set) X(convolution_f64, set) \
    X(filters, set) X(statistics, set) \
    X(random, set) X(keys, set) X(sort, set) X(scan, set) X(positions, set) X(blocks, set) \
    X(block_tiles, set) X(block_dots, set) /* after blocks, whose traits it completes */
/* clang-format on */

#define INSTALL_UNIT(unit, set)                                                                    \
    extern void install_##unit##_##set(kernel_table *);                                            \
    install_##unit##_##set(&kernels);

#define INSTALL_SET(set)                                                                           \
    UNITS(INSTALL_UNIT, set)                                                                       \
    if (processor_has_byte_dots(chosen)) {                                                         \
        INSTALL_UNIT(extended_block_tiles, set)                                                    \
        INSTALL_UNIT(extended_block_dots, set)                                                     \
    }

ON_LOAD void install_kernels(void) {
    chosen = processor_isa();
    UNITS(INSTALL_UNIT, baseline)
#if defined(TFT_BASELINE_ONLY) /* no other set was compiled */
#elif defined(__x86_64__)
    if (chosen == ISA_AVX2) {
        INSTALL_SET(avx2)
    }
    if (chosen == ISA_AVX512) {
        INSTALL_SET(avx512)
    }
#elif defined(__aarch64__)
    if (chosen == ISA_NEON) {
        INSTALL_SET(neon)
    }
#endif
}

const char *tft_isa(void) { return isa_names[chosen]; }
