/* Makes map kernels from scalar expressions in a, b and c. The compiler vectorises the loop. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

#define KERNEL(name)                                                                               \
    static void name##_kernel(void *out, const void *first,                                        \
                              __attribute__((unused)) const void *second,                          \
                              __attribute__((unused)) const void *third, size_t count)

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
            In a = ((const In *)first)[i], b = ((const In *)second)[i];                            \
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

/* A bool element. Memory from outside may hold any byte, so all but 0 is true. */
typedef uint8_t flag;

typedef struct {
    float re, im;
} pair32;

typedef struct {
    double re, im;
} pair64;
