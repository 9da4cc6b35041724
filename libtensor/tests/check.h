/* What the C tests share. Most use the public API alone. */
#pragma once

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "libtensor.h"

/* Weak, so that the files of one program share them. */
__attribute__((weak)) atomic_int checks_passed, checks_failed;

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define DIMS(...)                                                                                  \
    COUNT_OF(((tft_dim_t[]){__VA_ARGS__})), (tft_dim_t[]) { __VA_ARGS__ }

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (condition) {                                                                           \
            checks_passed++;                                                                       \
        } else if (checks_failed++ < 30) {                                                         \
            printf("%s:%d: ", __FILE__, __LINE__);                                                 \
            printf(__VA_ARGS__);                                                                   \
            printf("\n");                                                                          \
        }                                                                                          \
    } while (0)

#define EXPECT(status, call) CHECK((call) == (status), "%s: %s", #call, tft_last_error())

/* For a call whose result the test goes on to use. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        if ((call) == TFT_OK) break;                                                               \
        printf("%s:%d: %s\n", __FILE__, __LINE__, tft_last_error());                               \
        exit(1);                                                                                   \
    } while (0)

static inline uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (*state ^ *state >> 29) * 0x9E3779B97F4A7C15u;
}

/* Row-major, in double precision. The caller frees it. */
static inline double *values_of(tft_array a) {
    tft_array wide;
    tft_dim_t size;
    MUST(tft_cast(&wide, a, TFT_F64));
    MUST(tft_get_size(&size, a));
    double *values = malloc((size_t)size * sizeof(double) + 1);
    MUST(tft_copy_to_host(values, (size_t)size * sizeof(double), wide));
    tft_release(wide);
    return values;
}

static inline int finish(const char *name) {
    tft_memory_stats stats;
    MUST(tft_get_memory_stats(&stats));
    CHECK(stats.live_arrays == 0 && stats.live_bytes == 0, "arrays were leaked");
    printf("%s (%s): %d passed, %d failed\n", name, tft_isa(), checks_passed, checks_failed);
    return checks_failed != 0;
}
