/* For Python's view of a PPX table, which reads the buffer in place. */
#include "formats/ppx.h"
#include "runtime/status.h"

PRIVATE(tft_status tft_private_ppx_root(size_t *out, const char *bytes, size_t size,
                                        size_t offset)) {
    return named("ppx", flatbuffer_root(out, (flatbuffer){bytes, size}, offset));
}

PRIVATE(tft_status tft_private_ppx_vectors(ppx_table *out, const char *bytes, size_t size,
                                           size_t position)) {
    return named("ppx", ppx_locate(out, (flatbuffer){bytes, size}, position));
}
