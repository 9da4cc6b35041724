/* Makes map kernels from scalar expressions in a, b and c. The compiler vectorises the loop. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/intrinsics.h"

#define KERNEL(name)                                                                               \
    static void name##_kernel(void *out, const void *first,                                        \
                              __attribute__((unused)) const void *second,                          \
                              __attribute__((unused)) const void *third, size_t count)

/* An operation that uses another's kernel. */
#define SAME_KERNEL(name, other) static const map_kernel name##_kernel = other##_kernel;

/* One that keeps what an earlier unit installed. */
#define INHERITED(name) static const map_kernel name##_kernel = NULL;

static inline void install_map(dtype_kernels *k, tft_op op, map_kernel kernel) {
    if (kernel) k->map[op] = kernel;
}

/* For the table of operations, in an installer whose dtype_kernels are `k`. */
#define EACH_KERNEL(NAME, name) install_map(k, TFT_OP_##NAME, name##_kernel);

#define MAP1(name, Out, In, expression)                                                            \
    KERNEL(name) {                                                                                 \
        INDEPENDENT for (size_t i = 0; i < count; i++) {                                           \
            In a = ((const In *)first)[i];                                                         \
            ((Out *)out)[i] = (expression);                                                        \
        }                                                                                          \
    }

#define MAP2(name, Out, In, expression)                                                            \
    KERNEL(name) {                                                                                 \
        INDEPENDENT for (size_t i = 0; i < count; i++) {                                           \
            __attribute__((unused)) In a = ((const In *)first)[i], b = ((const In *)second)[i];    \
            ((Out *)out)[i] = (expression);                                                        \
        }                                                                                          \
    }

#define MAP3(name, First, Type, expression)                                                        \
    KERNEL(name) {                                                                                 \
        INDEPENDENT for (size_t i = 0; i < count; i++) {                                           \
            First a = ((const First *)first)[i];                                                   \
            Type b = ((const Type *)second)[i], c = ((const Type *)third)[i];                      \
            ((Type *)out)[i] = (expression);                                                       \
        }                                                                                          \
    }

/* MAP2 for a comparison of two `element`s. With AVX2, compilers are slow to narrow 64-bit masks. */
#ifdef HAS_PACK_MASKS
#define COMPARISON(name, expression)                                                               \
    MAP2(plain_##name, flag, element, expression)                                                  \
    KERNEL(name) {                                                                                 \
        const element *left = first, *right = second;                                              \
        size_t i = 0;                                                                              \
        for (; sizeof(element) == 8 && i + VECTOR_BYTES <= count; i += VECTOR_BYTES) {             \
            vbytes masks[8];                                                                       \
            UNROLLED for (size_t j = 0; j < 8; j++) {                                              \
                VECTOR_OF(element) a, b;                                                           \
                memcpy(&a, left + i + j * VECTOR_BYTES / 8, sizeof a);                             \
                memcpy(&b, right + i + j * VECTOR_BYTES / 8, sizeof b);                            \
                masks[j] = (vbytes)(expression);                                                   \
            }                                                                                      \
            store_bytes((flag *)out + i, pack_masks(masks));                                       \
        }                                                                                          \
        plain_##name##_kernel((flag *)out + i, left + i, right + i, NULL, count - i);              \
    }
#else
#define COMPARISON(name, expression) MAP2(name, flag, element, expression)
#endif

/* A bool element. Memory from outside may hold any byte, so all but 0 is true. */
typedef uint8_t flag;

typedef struct {
    float re, im;
} pair32;

typedef struct {
    double re, im;
} pair64;
