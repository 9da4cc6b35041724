/* A table starts with the signed distance back to its vtable. That holds 16-bit words: its own
 * size, the table's size, and each field's place in the table, or 0. A field that refers to a
 * vector holds the distance on to its 32-bit length, which the elements follow. */
#include "formats/flatbuffer.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/status.h"

enum { WORD = 4, HALF_WORD = 2, VTABLE_HEAD = 2 * HALF_WORD };

static tft_status check_inside(flatbuffer buffer, int64_t start, int64_t bytes, const char *what) {
    if (start >= 0 && start + bytes <= (int64_t)buffer.size) return TFT_OK;
    return FAIL(TFT_ERR_FORMAT,
                "the %s takes bytes %" PRId64 " to %" PRId64 ", outside the buffer's %zu", what,
                start, start + bytes, buffer.size);
}

/* After this, sizes and positions fit 32 bits, so no sum of them overflows 64. */
static tft_status check_start(flatbuffer buffer, size_t position, const char *what) {
    if (buffer.size > 0 && !buffer.bytes) return FAIL(TFT_ERR_ARGUMENT, "buffer is null");
    if (buffer.size > FLATBUFFER_MAX_BYTES)
        return FAIL(TFT_ERR_FORMAT, "a buffer must be under 2 GiB, but has %zu bytes", buffer.size);
    if (position > buffer.size)
        return FAIL(TFT_ERR_FORMAT, "the %s at byte %zu is outside the buffer's %zu", what,
                    position, buffer.size);
    return check_inside(buffer, (int64_t)position, WORD, what);
}

/* The host is little-endian, so a short word fills the low end. */
static int64_t read_unsigned(flatbuffer buffer, int64_t position, size_t width) {
    uint32_t word = 0;
    memcpy(&word, buffer.bytes + position, width);
    return word;
}

/* Where the offset at a position leads, which has room for at least one word. */
static tft_status follow(int64_t *out, flatbuffer buffer, int64_t position, const char *what) {
    int64_t distance = read_unsigned(buffer, position, WORD);
    if (distance < WORD)
        return FAIL(TFT_ERR_FORMAT, "the offset of the %s at byte %" PRId64 " points into itself",
                    what, position);
    *out = position + distance;
    return check_inside(buffer, *out, WORD, what);
}

tft_status flatbuffer_root(size_t *out, flatbuffer buffer, size_t offset) {
    int64_t table;
    TRY(check_start(buffer, offset, "root offset"));
    TRY(follow(&table, buffer, (int64_t)offset, "root table"));
    *out = (size_t)table;
    return TFT_OK;
}

/* The place in the table of a field of one word, or 0. */
static tft_status find_field(int64_t *out, flatbuffer buffer, int64_t table, int slot) {
    int64_t vtable = table - (int32_t)read_unsigned(buffer, table, WORD);
    TRY(check_inside(buffer, vtable, VTABLE_HEAD, "vtable"));
    int64_t vtable_bytes = read_unsigned(buffer, vtable, HALF_WORD);
    int64_t table_bytes = read_unsigned(buffer, vtable + HALF_WORD, HALF_WORD);
    if (vtable_bytes < VTABLE_HEAD || vtable_bytes % HALF_WORD != 0)
        return FAIL(TFT_ERR_FORMAT, "%" PRId64 " is not the size of a vtable", vtable_bytes);
    TRY(check_inside(buffer, vtable, vtable_bytes, "vtable"));
    TRY(check_inside(buffer, table, table_bytes, "table"));
    int64_t entry = VTABLE_HEAD + slot * HALF_WORD;
    *out = entry < vtable_bytes ? read_unsigned(buffer, vtable + entry, HALF_WORD) : 0;
    if (*out == 0 || (*out >= WORD && *out + WORD <= table_bytes)) return TFT_OK;
    return FAIL(TFT_ERR_FORMAT,
                "field %d, at byte %" PRId64 " of %" PRId64 ", is outside its table", slot, *out,
                table_bytes);
}

tft_status flatbuffer_vector(flat_vector *out, flatbuffer buffer, size_t table, int slot,
                             size_t width) {
    int64_t field, vector;
    TRY(check_start(buffer, table, "table"));
    TRY(find_field(&field, buffer, (int64_t)table, slot));
    *out = (flat_vector){0, 0};
    if (field == 0) return TFT_OK;
    TRY(follow(&vector, buffer, (int64_t)table + field, "vector"));
    int64_t length = read_unsigned(buffer, vector, WORD);
    TRY(check_inside(buffer, vector + WORD, length * (int64_t)width, "vector"));
    *out = (flat_vector){(size_t)vector + WORD, (size_t)length};
    return TFT_OK;
}
