/* For a few elements, planning a map takes longer than running it. So it is planned once, down to
 * the calls of kernels. */
#include <string.h>

#include "cpu/bytecode.h"
#include "graph/plan.h"
#include "runtime/status.h"

enum {
    MOST_VALUE_BYTES = 4096,
    MOST_NANOSECONDS = 3000, /* from there on, threads would help */
};

static const int64_t MOST_OFFSET = (int64_t)1 << (PLACE_OFFSET_BITS - 1);

/* Offsets may be negative, so places count from the middle of their range. */
static place place_in(int64_t base_number, int64_t offset) {
    return (uint64_t)base_number << PLACE_OFFSET_BITS | (uint64_t)(offset + MOST_OFFSET);
}

ALWAYS_INLINE char *address_of(place p, char *const *addresses) {
    int64_t offset = (int64_t)(p & (2 * (uint64_t)MOST_OFFSET - 1)) - MOST_OFFSET;
    return addresses[p >> PLACE_OFFSET_BITS] + offset;
}

typedef struct {
    plan *plan;
    const program *program;
    bytecode bytecode; /* for its slots */
    joint_walk walk;   /* of the targets, and then the loads */
    place places[MAX_ARRAYS + MAX_OUTPUTS], values[MAX_INSTRUCTIONS];
    int32_t size, slot_bytes;
} short_map;

static void add(short_map *m, action a) { m->plan->actions.at[m->plan->actions.count++] = a; }

static bool is_contiguous(const short_map *m, int array) {
    const tft_dim_t *strides = m->walk.strides[array];
    return m->size == 1 ||
           (strides[0] == 1 && (m->walk.ndims == 1 || strides[1] == m->walk.dims[0]));
}

/* Between an array and contiguous memory. */
static void add_copy(short_map *m, int array, place other, int width, bool is_load) {
    const tft_dim_t *strides = m->walk.strides[array];
    bool is_flat = is_contiguous(m, array);
    action a = {RUN_COPY, (uint8_t)width, (uint16_t)(is_flat ? 1 : m->walk.dims[1]),
                is_flat ? m->size : (int32_t)m->walk.dims[0], is_load ? other : m->places[array]};
    a.source = is_load ? m->places[array] : other;
    int32_t *own = &a.steps[2 * is_load], *dense = &a.steps[2 * !is_load];
    own[0] = (int32_t)strides[1];
    own[1] = is_flat ? 1 : (int32_t)strides[0];
    dense[0] = a.count;
    dense[1] = 1;
    add(m, a);
}

/* It leaves the value at `to`, or for a contiguous load where that is. */
static void add_value(short_map *m, int value, place to) {
    const program *p = m->program;
    const instruction *in = &p->code[value];
    int array = p->output_count + in->op;
    action a = {RUN_FILL, (uint8_t)dtype_width(in->dtype), .count = m->size, .to = to};
    m->values[value] = to;
    if (in->kind == LOAD && is_contiguous(m, array)) {
        m->values[value] = m->places[array];
        return;
    }
    if (in->kind == LOAD && (m->walk.strides[array][0] || m->walk.strides[array][1])) {
        add_copy(m, array, to, a.width, true);
        return;
    }
    if (in->kind == LOAD) {
        a.source = m->places[array];
    } else if (is_variable(in)) {
        size_t field =
            in->dtype == TFT_F32 ? offsetof(given_number, f32) : offsetof(given_number, f64);
        a.source =
            place_in(NUMBERS_BASE, (int64_t)(variable_slot(in) * sizeof(given_number) + field));
    } else if (in->kind == CONSTANT) {
        a.kind = RUN_SET;
        a.constant = in->constant;
    } else {
        a.kind = RUN_KERNEL;
        a.kernel = bytecode_kernel(p, in);
        for (int i = 0; i < 3; i++) a.from[i] = m->values[in->args[i]];
    }
    add(m, a);
}

static void add_actions(short_map *m) {
    const program *p = m->program;
    for (int value = 0; value < p->length; value++) {
        bool is_direct = value == p->length - 1 && p->output_count == 1 && is_contiguous(m, 0);
        place slot = place_in(SCRATCH_BASE, m->bytecode.slot_of[value] * m->slot_bytes);
        add_value(m, value, is_direct ? m->places[0] : slot);
    }
    for (int i = 0; i < p->output_count; i++) {
        int value = program_output(p, i);
        if (m->values[value] != m->places[i] || !is_contiguous(m, i))
            add_copy(m, i, m->values[value], dtype_width(value_dtype(p, value)), false);
    }
}

static bool find_places(short_map *m, const graph *g, const node *n, unpacked *u) {
    const view *views[MAX_ARRAYS];
    if (operand_count(n) > MAX_ARRAYS) return false;
    for (int k = 0; k < operand_count(n); k++) {
        const buffer *b = &g->buffers.at[n->operands[k].buffer];
        views[k] = unpacked_view(u, k);
        int64_t offset = b->base_offset + views[k]->offset;
        if (abs64(offset) >= MOST_OFFSET || b->base >> (64 - PLACE_OFFSET_BITS)) return false;
        m->places[k] = place_in(b->base, offset);
    }
    walk_jointly(&m->walk, &u->program.shape, views, operand_count(n), view_order(views[0]));
    for (int k = 0; k < operand_count(n); k++)
        if (max64(abs64(m->walk.strides[k][0]), abs64(m->walk.strides[k][1])) > INT32_MAX)
            return false;
    return m->walk.ndims <= 2;
}

static bool fits_in_scratch(short_map *m) {
    const program *p = m->program;
    int64_t widest = 1, slots = 0;
    bytecode_prepare(&m->bytecode, p, false);
    for (int value = 0; value < p->length; value++) {
        widest = max64(widest, dtype_width(value_dtype(p, value)));
        slots = max64(slots, m->bytecode.slot_of[value] + 1);
    }
    m->slot_bytes = (int32_t)round_up(widest * m->size, CACHE_LINE);
    return m->slot_bytes <= MOST_VALUE_BYTES && slots * m->slot_bytes <= SHORT_SCRATCH_BYTES;
}

tft_status plan_short_map(bool *is_short, const graph *g, const node *n) {
    *is_short = false;
    if (n->kind != COMMAND_MAP || n->device) return TFT_OK;
    int64_t size = view_size(&g->layouts.at[n->domain]);
    *is_short = size == 0;
    if (size == 0 || size > MOST_VALUE_BYTES) return TFT_OK;
    unpacked u;
    short_map m;
    node_unpack(&u, g, n);
    m.plan = g->plan;
    m.program = &u.program;
    m.size = (int32_t)size;
    if ((double)size * program_cost(&u.program) > MOST_NANOSECONDS || !find_places(&m, g, n, &u) ||
        !fits_in_scratch(&m))
        return TFT_OK;
    TRY(LIST_RESERVE(m.plan->actions, n->length + n->output_count));
    add_actions(&m);
    *is_short = true;
    return TFT_OK;
}

/* One element of the commonest widths is not worth a call. */
ALWAYS_INLINE void repeat(char *to, const void *element, const action *a) {
    if (a->count == 1 && a->width == 8)
        memmove(to, element, 8);
    else if (a->count == 1 && a->width == 4)
        memmove(to, element, 4);
    else
        mover(a->width)->fill(to, element, (size_t)a->count);
}

const action *run_short_maps(const action *a, const action *end, char *const *addresses) {
    for (; a < end && a->kind != RUN_NODE; a++) {
        char *to = address_of(a->to, addresses);
        if (a->kind == RUN_KERNEL)
            a->kernel(to, address_of(a->from[0], addresses), address_of(a->from[1], addresses),
                      address_of(a->from[2], addresses), (size_t)a->count);
        else if (a->kind == RUN_SET)
            repeat(to, &a->constant, a);
        else if (a->kind == RUN_FILL || a->count * a->rows == 1)
            repeat(to, address_of(a->source, addresses), a);
        else
            mover(a->width)->copy(to, (steps){a->steps[0], a->steps[1]},
                                  address_of(a->source, addresses),
                                  (steps){a->steps[2], a->steps[3]}, a->rows, (size_t)a->count);
    }
    return a;
}
