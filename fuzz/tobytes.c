/* Any bytes are refused cleanly, or give an array that can be computed with and written back. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tft_array decoded = NULL, again, total;
    tft_status status = tft_from_bytes(&decoded, bytes, size);
    if (status != TFT_OK) {
        INSIST(status == TFT_ERR_FORMAT && !decoded);
        return 0;
    }
    tft_dim_t count;
    encoding written = encode_with(tft_get_encoded_size, tft_to_bytes, decoded);
    INSIST(tft_get_size(&count, decoded) == TFT_OK && written.size == size);
    /* Only an empty array has two spellings, which differ in its strides. */
    INSIST(count == 0 || memcmp(written.bytes, bytes, size) == 0);
    INSIST(tft_from_bytes(&again, written.bytes, written.size) == TFT_OK);
    insist_same(decoded, again);
    INSIST(tft_sum(&total, decoded, -1, NULL, false) == TFT_OK);
    tft_release(total);
    tft_release(again);
    tft_release(decoded);
    free(written.bytes);
    return 0;
}
