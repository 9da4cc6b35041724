/* A run's operands lie side by side in an arena or a file, where a sanitizer sees no overrun. So
 * the linker sends each command here, where it and some variations of it are first run with every
 * operand in a block of its own. */
#include <stdalign.h>

#include "command/checks.h"
#include "command/fields.h"
#include "command/work.h"
#include "core/overlap.h"
#include "cpu/backend.h"
#include "graphs.h"
#include "runtime/allocator.h"

tft_status __real_submit(const command *c);
tft_status __wrap_submit(const command *c);

/* Nearly every graph has maps, so those need few each. */
enum { VARIATIONS = 100, VARIATIONS_OF_MAPS = 10 };

bool is_isolating;

typedef struct {
    unpacked copy;
    alignas(max_align_t) char parameters[MAX_PARAMETER_WORDS * WORD];
    view originals[MOST_OPERANDS];
    storage blocks[MOST_OPERANDS];
    bool is_read[MOST_OPERANDS], has_noise, has_memo; /* the first by block */
} trial;

static void begin_trial(trial *t, const command *c) {
    unpacked *u = &t->copy;
    int outputs = c->outputs.count;
    memset(t, 0, sizeof *t);
    u->command = *c;
    u->command.outputs.at = u->listed;
    u->command.inputs.at = u->listed + outputs;
    if (c->program) u->command.program = memcpy(&u->program, c->program, sizeof u->program);
    for (int k = 0; k < outputs + c->inputs.count; k++) {
        const view *v = k < outputs ? c->outputs.at[k] : c->inputs.at[k - outputs];
        if (v) u->listed[k] = memcpy(&u->views[k], v, sizeof *v);
    }
    for (int k = 0; k < view_count(c); k++)
        if (view_at(u, k)) t->originals[k] = *view_at(u, k);
    t->has_noise = below(4) == 0;
    t->has_memo = c->memo && below(2);
}

/* Operands that were the same elements, and still have one layout, share a block. */
static bool place_operands(trial *t) {
    const command *c = &t->copy.command;
    for (int k = 0; k < view_count(c); k++) {
        view *v = view_at(&t->copy, k);
        if (!v) continue;
        byte_range range = view_byte_range(v);
        if (range.high - range.low > MOST_BYTES) return false;
        v->offset -= range.low;
        int block = 0;
        for (; block < k; block++) {
            const view *other = view_at(&t->copy, block);
            v->storage = &t->blocks[block];
            if (other && view_equal(&t->originals[k], &t->originals[block]) && view_equal(v, other))
                break;
        }
        v->storage = &t->blocks[block];
        v->storage->bytes = (size_t)(range.high - range.low);
        bool is_product = k == c->outputs.count + c->inputs.count && has_epilogue(c->kind, 1);
        t->is_read[block] |=
            k < c->outputs.count ? command_infos[c->kind].outputs == UPDATES : !is_product;
    }
    return true;
}

static void fill_block(trial *t, int k, int mark) {
    storage *s = &t->blocks[k];
    const view *original = &t->originals[k];
    byte_range range = view_byte_range(original);
    size_t given = (size_t)(range.high - range.low);
    s->data = memset(malloc(s->bytes), t->is_read[k] ? 0 : mark, s->bytes);
    if (!t->is_read[k] || s->bytes == 0) return;
    for (size_t at = 0; given > 0 && at < s->bytes; at += given)
        memcpy(s->data + at, original->storage->data + range.low,
               given < s->bytes - at ? given : s->bytes - at);
    for (int i = 0; t->has_noise && i < 3; i++) {
        uint64_t noise = other_number(other_number(1));
        size_t at = (size_t)below((int64_t)s->bytes) / WORD * WORD;
        memcpy(s->data + at, &noise, s->bytes - at < WORD ? s->bytes - at : WORD);
    }
}

/* A digest of the outputs that must be filled, which held the mark before. */
static uint64_t run_with_mark(trial *t, int mark) {
    command *c = &t->copy.command;
    command_memo memo = {NULL};
    uint64_t digest = 0, state = random_state;
    for (int k = 0; k < view_count(c); k++)
        if (view_at(&t->copy, k)) fill_block(t, k, mark);
    random_state = state;
    c->memo = t->has_memo ? &memo : NULL;
    bool has_run = command_check_values(c) == TFT_OK && cpu_backend.run[c->kind](c) == TFT_OK;
    for (int k = 0; has_run && k < c->outputs.count; k++) {
        const view *v = c->outputs.at[k];
        if (!v || !covers(v, (int64_t)v->storage->bytes)) continue;
        for (size_t at = 0; at < v->storage->bytes; at++)
            digest = digest * 31 + (uint8_t)v->storage->data[at];
    }
    for (int k = 0; k < view_count(c); k++) free(t->blocks[k].data);
    buffer_free(memo.packed);
    return digest;
}

static void try_isolated(const command *c, bool is_varied) {
    static trial t;
    begin_trial(&t, c);
    if ((is_varied && !vary(&t.copy, t.parameters)) || !place_operands(&t)) return;
    const command *copy = &t.copy.command;
    if (command_check(copy) != TFT_OK || command_work(copy) > MOST_OPERATIONS) return;
    bool fills_its_outputs = run_with_mark(&t, 0) == run_with_mark(&t, 0x5A);
    if (!fills_its_outputs) fprintf(stderr, "%s: ", command_infos[c->kind].name);
    INSIST(fills_its_outputs);
}

tft_status __wrap_submit(const command *c) {
    int variations = c->kind == COMMAND_MAP ? VARIATIONS_OF_MAPS : VARIATIONS;
    for (int i = 0; is_isolating && file_can_hold(c->kind) && i <= variations; i++)
        try_isolated(c, i > 0);
    return __real_submit(c);
}
