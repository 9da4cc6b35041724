#include "fusion/reuse.h"

enum {
    TAGS = 1 << 16,
    COSTLY_STEPS = 6,       /* cheap operations that cost as much as storing a result */
    VERY_COSTLY_STEPS = 32, /* and as much as the rest of a reduction that makes several passes */
    MOST_RUNS = 2,          /* of a costly result, before it is stored */
    MOST_CHEAP_RUNS = 8,    /* of any other */
    MOST_SPLICES = 8,
    EXPANSION = 16, /* a result this much larger than its inputs is cheaper to make than to read */
};

/* Relaxed, and tags come round again: the counts are only hints. */
static _Atomic uint8_t runs[TAGS];
static uint16_t last_tag;

uint16_t reuse_new_tag(void) {
    last_tag = (uint16_t)(last_tag % (TAGS - 1) + 1);
    atomic_store_explicit(&runs[last_tag], 0, memory_order_relaxed);
    return last_tag;
}

static uint8_t runs_of(const instruction *in) {
    return in->tag ? atomic_load_explicit(&runs[in->tag], memory_order_relaxed) : 0;
}

void reuse_count_run(const program *p) {
    for (const instruction *in = p->code; in < p->code + p->length; in++)
        if (in->tag && runs_of(in) < MOST_CHEAP_RUNS)
            atomic_store_explicit(&runs[in->tag], (uint8_t)(runs_of(in) + 1), memory_order_relaxed);
}

/* Whether an input must be gathered, where the stored result would be read in place: along the
 * result's fast axis it has gaps, runs backwards or ends within a cache line. */
static bool gathers(const pending *source) {
    axis_order order = view_order(&source->result);
    for (int i = 0; i < source->program.input_count; i++) {
        const view *input = &source->program.inputs[i];
        if (view_distinct_bytes(input) * EXPANSION <= (int64_t)view_bytes(input)) continue;
        int64_t run = 1;
        for (int place = input->shape.ndims - 1; place >= 0; place--) {
            int axis = order.axes[place];
            if (input->shape.dims[axis] > 1 && input->strides[axis] != run) break;
            run *= input->shape.dims[axis];
        }
        if (run < view_size(input) && run * dtype_width(input->dtype) < 4 * CACHE_LINE) return true;
    }
    return false;
}

/* Whether an input has another fast axis than the result. Only a map reads that in tiles. */
static bool transposes(const pending *source) {
    axis_order order = view_order(&source->result);
    int place = source->result.shape.ndims - 1;
    while (place > 0 && source->result.shape.dims[order.axes[place]] == 1) place--;
    for (int i = 0; i < source->program.input_count && place > 0; i++) {
        const view *input = &source->program.inputs[i];
        int64_t step = abs64(input->strides[order.axes[place]]);
        for (int axis = 0; axis < input->shape.ndims; axis++)
            if (abs64(input->strides[axis]) == 1 && input->shape.dims[axis] > 1 &&
                step * dtype_width(input->dtype) >= 4 * CACHE_LINE &&
                view_distinct_bytes(input) == (int64_t)view_bytes(input))
                return true;
    }
    return false;
}

static bool takes_more_than(const program *p, int value, int cheap_steps) {
    double cheap_step = CHEAP * 1e-3 / 4 * dtype_width(value_dtype(p, value));
    return program_cost_of(p, value) > cheap_steps * cheap_step;
}

static bool expands(const pending *source) {
    return program_input_bytes(&source->program) * EXPANSION <=
           (int64_t)view_bytes(&source->result);
}

static bool is_costly(const pending *source) {
    const program *p = &source->program;
    return takes_more_than(p, p->length - 1, COSTLY_STEPS) ||
           program_input_bytes(p) >= 2 * (int64_t)view_bytes(&source->result) || gathers(source);
}

bool reuse_is_worth_storing(const pending *source) {
    const program *p = &source->program;
    if (runs_of(&p->code[p->length - 1]) >= MOST_CHEAP_RUNS && !expands(source)) return true;
    bool repeated = source->splices >= MOST_SPLICES;
    for (int value = 0; value < p->length; value++)
        repeated |= runs_of(&p->code[value]) >= MOST_RUNS;
    return repeated && is_costly(source);
}

bool reuse_is_worth_storing_to_reduce(const pending *source, int passes) {
    const program *p = &source->program;
    if (view_device(&source->result) || expands(source)) return false;
    return transposes(source) ||
           (passes > 1 &&
            (takes_more_than(p, p->length - 1, VERY_COSTLY_STEPS) || gathers(source)));
}

uint16_t reuse_find_repeated_work(const program *p) {
    for (int value = 0; value < p->length; value++)
        if (runs_of(&p->code[value]) >= MOST_RUNS && takes_more_than(p, value, COSTLY_STEPS))
            return p->code[value].tag;
    return 0;
}

bool reuse_holds(const program *p, uint16_t tag) {
    for (int value = 0; value < p->length; value++)
        if (p->code[value].tag == tag) return true;
    return false;
}
