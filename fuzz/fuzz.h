/* What the fuzz targets in C share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libtensor.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define INSIST(condition)                                                                          \
    do {                                                                                           \
        if (condition) break;                                                                      \
        fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition, tft_last_error());     \
        abort();                                                                                   \
    } while (0)

typedef struct {
    char *bytes; /* the caller frees them */
    size_t size;
} encoding;

static inline encoding encode_with(tft_status (*measure)(size_t *, tft_array),
                                   tft_status (*encode)(void *, size_t, tft_array), tft_array a) {
    encoding made;
    INSIST(measure(&made.size, a) == TFT_OK);
    made.bytes = malloc(made.size);
    INSIST(encode(made.bytes, made.size, a) == TFT_OK);
    return made;
}

/* The same dtype, shape and bits. */
static inline void insist_same(tft_array a, tft_array b) {
    encoding first = encode_with(tft_get_encoded_size, tft_to_bytes, a);
    encoding second = encode_with(tft_get_encoded_size, tft_to_bytes, b);
    INSIST(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
    free(first.bytes);
    free(second.bytes);
}
