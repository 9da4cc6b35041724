/* Short maps, reductions and epilogues as actions. */
#include "cpu/bytecode.h"
#include "graph/plan.h"
#include "runtime/status.h"

enum {
    MOST_VALUE_BYTES = 4096,
    MOST_NANOSECONDS = 3000, /* from there on, threads would help */
};

typedef struct {
    plan *plan;
    const program *program;
    bytecode bytecode; /* for its slots */
    joint_walk walk;   /* of the targets, and then the loads */
    place places[MAX_ARRAYS + MAX_OUTPUTS], values[MAX_INSTRUCTIONS];
    int32_t target_count, size, slot_bytes;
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
    int array = m->target_count + in->op;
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
        bool is_direct = value == p->length - 1 && m->target_count == 1 && is_contiguous(m, 0);
        place slot = place_in(SCRATCH_BASE, m->bytecode.slot_of[value] * m->slot_bytes);
        add_value(m, value, is_direct ? m->places[0] : slot);
    }
    for (int i = 0; i < m->target_count; i++) {
        int value = program_output(p, i);
        if (m->values[value] != m->places[i] || !is_contiguous(m, i))
            add_copy(m, i, m->values[value], dtype_width(value_dtype(p, value)), false);
    }
}

bool find_place(place *out, const graph *g, operand o) {
    const buffer *b = &g->buffers.at[o.buffer];
    int64_t offset = b->base_offset + o.offset;
    *out = place_in(b->base, offset);
    return abs64(offset) < MOST_PLACE_OFFSET && !(b->base >> (64 - PLACE_OFFSET_BITS));
}

/* The targets are the last of the node's outputs. */
static bool find_places(short_map *m, const graph *g, const node *n, unpacked *u) {
    const view *views[MAX_ARRAYS];
    int count = m->target_count + n->load_count;
    if (count > MAX_ARRAYS || count == 0) return false;
    for (int i = 0; i < count; i++) {
        int k = n->output_count - m->target_count + i + (i < m->target_count ? 0 : n->input_count);
        views[i] = unpacked_view(u, k);
        if (!find_place(&m->places[i], g, n->operands[k])) return false;
    }
    axis_order order = n->kind == COMMAND_REDUCE
                           ? ((const reduce_parameters *)n->parameters)->plan.order
                           : view_order(views[0]);
    walk_jointly(&m->walk, &u->program.shape, views, count, order);
    for (int i = 0; i < count; i++)
        if (max64(abs64(m->walk.strides[i][0]), abs64(m->walk.strides[i][1])) > INT32_MAX)
            return false;
    return m->walk.ndims <= 2;
}

/* Only those that cpu_reduce() does by one call of the same kernel for each outer index. */
static bool plan_reduction_of(action *out, const graph *g, const node *n, const program *p) {
    const reduce_parameters *given = n->parameters;
    const reduction_plan *sizes = &given->plan;
    tft_dtype dtype = program_dtype(p);
    int64_t most = sizes->inner > 1 ? REDUCE_ROW_GROUP : (2 * CACHE_LINE - 1) / dtype_width(dtype);
    if (given->kind > REDUCE_MIN || dtype == TFT_BOOL || sizes->length > most) return false;
    *out = (action){
        RUN_REDUCE, (uint8_t)dtype_width(dtype), (uint16_t)sizes->outer, (int32_t)sizes->length,
        .reduction = {&kernels.of[dtype].reductions[given->kind], 0, (int32_t)sizes->inner,
                      dtype_width(reduced_dtype(given->kind, dtype))}};
    return find_place(&out->to, g, n->operands[0]);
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

tft_status plan_short_program(bool *is_short, const graph *g, const node *n) {
    bool reduces = n->kind == COMMAND_REDUCE;
    int64_t size = view_size(&g->layouts.at[n->domain]);
    *is_short = size == 0 && !reduces;
    if (size == 0 || size > MOST_VALUE_BYTES) return TFT_OK;
    unpacked u;
    short_map m;
    action reduction = {0};
    node_unpack(&u, g, n);
    m.plan = g->plan;
    m.program = &u.program;
    m.target_count = reduces ? 0 : u.program.output_count;
    m.size = (int32_t)size;
    if ((double)size * program_cost(&u.program) > MOST_NANOSECONDS ||
        (reduces && !plan_reduction_of(&reduction, g, n, &u.program)) ||
        !find_places(&m, g, n, &u) || !fits_in_scratch(&m))
        return TFT_OK;
    TRY(LIST_RESERVE(m.plan->actions, n->length + n->output_count));
    add_actions(&m);
    reduction.reduction.values = m.values[n->length - 1];
    if (reduces) add(&m, reduction);
    *is_short = true;
    return TFT_OK;
}
