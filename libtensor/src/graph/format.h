/* What saving and loading know of a .tftg file. docs/formats.md specifies it. */
#pragma once

#include "graph/graph.h"

#define GRAPH_MAGIC "\x89TFTG\r\n\x1a"

enum { GRAPH_VERSION = 1, WORD = 8, DATA_ALIGNMENT = 64, NAME_BYTES = 32 };

/* These keep sums of sizes, and products with strides, far from overflow. */
#define MOST_BUFFER_BYTES ((int64_t)1 << 52) /* of all together */
#define MOST_STRIDE ((int64_t)1 << 40)

/* The words that a file begins with. The description follows, then the data, then the checksum. */
enum { MAGIC_WORD, VERSION_WORD, FILE_BYTES_WORD, DATA_START_WORD, HEADER_WORDS };

_Static_assert(BUFFER_TEMPORARY == 0 && BUFFER_RESULT == 1 && BUFFER_INPUT == 2 &&
                   BUFFER_EXTERNAL == 3 && BUFFER_CONSTANT == 4,
               "files hold these");

static inline bool is_stored(buffer_role role) {
    return role == BUFFER_EXTERNAL || role == BUFFER_CONSTANT;
}

/* Of the words, and of the first sum after each of them, which makes their order count. */
typedef struct {
    uint64_t sums[2];
} checksum;

void checksum_add(checksum *c, const uint64_t *words, size_t count);

/* Stale memory must not show through, so a temporary or a result is overwritten whole before any
 * other use. This gives a buffer for which the command breaks that rule, or NONE. `high` is a
 * buffer's size, and `is_written` is set here once it has been overwritten. */
int32_t find_unfilled(graph *g, const command *c);

static inline bool is_unfilled(const graph *g, const view *v) {
    const buffer *b = &g->buffers.at[buffer_of(v)];
    return b->role <= BUFFER_RESULT && !b->is_written && b->high > 0;
}

/* Whether the view is all of so many bytes, without gaps. */
bool covers(const view *v, int64_t bytes);

/* tft_graph_load(), whose messages do not yet start with a name. */
tft_status graph_load(graph **out, const char *path);
