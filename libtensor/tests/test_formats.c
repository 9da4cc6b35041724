/* The byte formats, on buffers of exactly their own size so that a sanitizer sees any overrun. */
#include <string.h>

#include "check.h"

typedef tft_status decoder(tft_array *out, const void *bytes, size_t size);

/* Both hold [[1.5, -2]] as float64. */
static const uint32_t ppx_words[] = {
    16, 0x46585050, 0x000C0008, 0x00080004, 8, 24, 4, 2, 1, 2, 0, 2, 0, 0x3FF80000, 0, 0xC0000000};
static const uint64_t own_words[] = {2, 2, 0x3FF8000000000000, 0xC000000000000000, 1, 2, 2, 1};

static tft_status from_ppx_root(tft_array *out, const void *bytes, size_t size) {
    return tft_from_ppx(out, bytes, size, 0, TFT_F64);
}

/* From an odd address. The byte at `changed`, if there is one, is set to `value`. */
static tft_status decode_copy(tft_array *out, decoder *decode, const void *bytes, size_t size,
                              size_t changed, int value) {
    unsigned char *copy = malloc(1 + size);
    memcpy(copy + 1, bytes, size);
    if (changed < size) copy[1 + changed] = (unsigned char)value;
    tft_status status = decode(out, copy + 1, size);
    free(copy);
    return status;
}

static void test_format(decoder *decode, tft_status (*encode)(void *, size_t, tft_array),
                        const void *stored, size_t size) {
    tft_array a;
    char *written = malloc(1 + size);
    MUST(decode_copy(&a, decode, stored, size, SIZE_MAX, 0));
    double *values = values_of(a);
    CHECK(values[0] == 1.5 && values[1] == -2, "read %g, %g", values[0], values[1]);
    MUST(encode(written + 1, size, a));
    CHECK(memcmp(written + 1, stored, size) == 0, "wrote other bytes");
    free(values);
    free(written);
    tft_release(a);

    for (size_t at = 0; at < size; at++) {
        EXPECT(TFT_ERR_FORMAT, decode_copy(&a, decode, stored, at, SIZE_MAX, 0));
        for (int value = 0; value < 256; value++) {
            tft_status status = decode_copy(&a, decode, stored, size, at, value);
            CHECK(status == TFT_OK || status == TFT_ERR_FORMAT || status == TFT_ERR_RANK,
                  "%d at byte %zu: %s", value, at, tft_last_error());
            if (status == TFT_OK) tft_release(a);
        }
    }
}

int main(void) {
    test_format(from_ppx_root, tft_to_ppx, ppx_words, sizeof ppx_words);
    test_format(tft_from_bytes, tft_to_bytes, own_words, sizeof own_words);
    return finish("formats");
}
