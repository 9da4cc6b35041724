/* The files of kernels/, as strings. */
#pragma once

/* clang-format off */
#define KERNEL_TEXTS(X) \
    X(dialect) X(element) X(boolean) X(integer) X(real) X(half) X(complex) X(complex_functions) \
    X(walk) X(map) X(tiled_map) X(random) X(reduce) X(scan) X(rows) X(gemm) X(gather_scatter) \
    X(deduplicate) X(nonzero)
/* clang-format on */

#define DECLARE_TEXT(name) extern const char name##_text[] __attribute__((visibility("hidden")));
KERNEL_TEXTS(DECLARE_TEXT)
DECLARE_TEXT(polygamma) /* shared with the CPU */
