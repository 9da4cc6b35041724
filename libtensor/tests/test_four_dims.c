/* A program of version 1.0, which knows four dims, meets an array of rank 5. The declarations are
 * that version's, so this file must not include the header. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct tft_array_s *tft_array;
typedef enum { TFT_OK = 0, TFT_ERR_RANK = 3 } tft_status;

tft_status tft_from_bytes(tft_array *out, const void *bytes, size_t size);
tft_status tft_get_ndims(int *out, tft_array a);
tft_status tft_get_dims(int64_t out[4], tft_array a);
tft_status tft_get_strides(int64_t out[4], tft_array a);
tft_status tft_copy_to_host(void *out, size_t capacity, tft_array a);
void tft_release(tft_array a);

int main(void) {
    /* Two int64 elements, in the shape (1, 1, 1, 1, 2). */
    static const int64_t stored[] = {2, 10, 30, 40, 1, 2, 1, 2, 1, 2, 1, 2, 2, 1};
    static const int64_t untouched[8] = {0};
    int64_t slots[8] = {0}, elements[2];
    tft_array a = NULL;
    int ndims;
    int is_safe =
        tft_from_bytes(&a, stored, sizeof stored) == TFT_OK && tft_get_ndims(&ndims, a) == TFT_OK &&
        ndims == 5 && tft_get_dims(slots, a) == TFT_ERR_RANK &&
        tft_get_strides(slots, a) == TFT_ERR_RANK && memcmp(slots, untouched, sizeof slots) == 0 &&
        tft_copy_to_host(elements, sizeof elements, a) == TFT_OK && elements[1] == 40;
    tft_release(a);
    if (!is_safe) puts("an array of rank 5 is not refused cleanly where four dims are asked for");
    return !is_safe;
}
