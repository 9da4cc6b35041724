/* Any bytes are refused cleanly, or give a tensor that survives being written and read again. */
#include "fuzz.h"

static void check(tft_status status, tft_array decoded) {
    if (status != TFT_OK) {
        INSIST((status == TFT_ERR_FORMAT || status == TFT_ERR_RANK) && !decoded);
        return;
    }
    tft_dtype dtype;
    INSIST(tft_get_dtype(&dtype, decoded) == TFT_OK);
    if (dtype == TFT_F64) {
        tft_array again;
        encoding written = encode_with(tft_get_ppx_size, tft_to_ppx, decoded);
        INSIST(tft_from_ppx(&again, written.bytes, written.size, 0, TFT_F64) == TFT_OK);
        insist_same(decoded, again);
        tft_release(again);
        free(written.bytes);
    }
    tft_release(decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* The last two bytes also choose a table's position and a dtype. */
    size_t position = size >= 2 ? bytes[size - 1] : 0;
    tft_dtype dtype = size >= 2 ? (tft_dtype)(bytes[size - 2] % (TFT_BF16 + 1)) : TFT_F64;
    for (int way = 0; way < 3; way++) {
        tft_array decoded = NULL;
        tft_status status = way == 0   ? tft_from_ppx(&decoded, bytes, size, 0, TFT_F64)
                            : way == 1 ? tft_from_ppx(&decoded, bytes, size, 4, dtype)
                                       : tft_from_ppx_table(&decoded, bytes, size, position, dtype);
        check(status, decoded);
    }
    return 0;
}
