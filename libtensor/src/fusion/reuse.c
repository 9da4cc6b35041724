#include "fusion/reuse.h"

enum {
    TAGS = 1 << 16,
    COSTLY_STEPS = 6,    /* cheap operations that cost as much as storing a result */
    MOST_RUNS = 2,       /* of a costly result, before it is stored */
    MOST_CHEAP_RUNS = 8, /* of any other */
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

static bool is_costly(const pending *source) {
    const program *p = &source->program;
    double cheap_step = CHEAP * 1e-3 / 4 * dtype_width(source->result.dtype);
    return program_cost(p) > COSTLY_STEPS * cheap_step ||
           program_input_bytes(p) >= 2 * (int64_t)view_bytes(&source->result) || gathers(source);
}

bool reuse_is_worth_storing(const pending *source) {
    const program *p = &source->program;
    if (runs_of(&p->code[p->length - 1]) >= MOST_CHEAP_RUNS &&
        program_input_bytes(p) * EXPANSION > (int64_t)view_bytes(&source->result))
        return true;
    bool repeated = source->splices >= MOST_SPLICES;
    for (int value = 0; value < p->length; value++)
        repeated |= runs_of(&p->code[value]) >= MOST_RUNS;
    return repeated && is_costly(source);
}
