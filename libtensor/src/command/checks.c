/* What is checked of every kind of command. */
#include "command/checks_by_kind.h"
#include "core/overlap.h"

enum { SMALL_SCRATCH = 1 << 20 }; /* elements */

tft_status unmet_demand(const char *condition) {
    return FAIL(TFT_ERR_FORMAT, "its operands and parameters must satisfy %s", condition);
}

static bool fits_pattern(view_list views, const char *pattern) {
    for (int i = 0; i < views.count; i++)
        if (!pattern[i] || pattern[i] == (views.at[i] ? '-' : 'x')) return false;
    return !pattern[views.count];
}

bool has_operands(const command *c, const char *outputs, const char *inputs) {
    return fits_pattern(c->outputs, outputs) && fits_pattern(c->inputs, inputs);
}

bool is_dense(const view *v) { return view_is_dense(v, ROW_MAJOR); }
bool is_gapless(const view *v) { return view_is_dense(v, view_order(v)); }

bool is_dense_of(const view *v, tft_dtype dtype, int64_t size) {
    return !v || (v->dtype == dtype && view_size(v) == size && is_dense(v));
}

bool is_dense_as(const view *v, tft_dtype dtype, shape s) {
    return !v || (v->dtype == dtype && shape_equal(&v->shape, &s) && is_dense(v));
}

int64_t checked_product(int count, const int64_t *sizes) {
    int64_t product = 1;
    for (int i = 0; i < count; i++)
        if (sizes[i] < 1 || __builtin_mul_overflow(product, sizes[i], &product)) return -1;
    return product <= MAX_ELEMENTS ? product : -1;
}

bool is_justified(int64_t elements, const view *v) {
    byte_range range = view_byte_range(v);
    int64_t spanned = (range.high - range.low) / dtype_width(v->dtype);
    return is_between(elements, 0, max64(spanned, SMALL_SCRATCH));
}

/* ---- Overlap ---- */

/* Whether each stride clears all that the faster axes reach. The exact test for overlap would let
 * a few more views pass, but can take as long as the view is large. */
static bool is_nested(const view *v) {
    axis_order order = view_order(v);
    int64_t reach = 0;
    for (int i = v->shape.ndims - 1; i >= 0 && view_size(v) > 0; i--) {
        tft_dim_t dim = v->shape.dims[order.axes[i]], stride = abs64(v->strides[order.axes[i]]);
        if (dim > 1 && stride <= reach) return false;
        reach += stride * (dim - 1);
    }
    return true;
}

static bool are_apart(const view *a, const view *b) {
    if (!b || a->storage != b->storage || view_size(a) == 0 || view_size(b) == 0) return true;
    storage stand_in = {0};
    view first = *a, second = *b;
    first.storage = second.storage = &stand_in;
    return !views_may_overlap(&first, &second);
}

static bool are_in_step(const view *a, const view *b) {
    return a->offset == b->offset && dtype_width(a->dtype) == dtype_width(b->dtype) &&
           shape_equal(&a->shape, &b->shape) && view_same_strides(a, b);
}

static bool may_meet(const view *output, const view *other, bool may_be_same) {
    return are_apart(output, other) || (may_be_same && are_in_step(output, other));
}

static tft_status check_output_overlap(const command *c, int which) {
    const view *output = c->outputs.at[which];
    bool is_product = has_epilogue(c->kind, 1);
    DEMAND(is_nested(output));
    for (int i = 0; i < which; i++) DEMAND(may_meet(output, c->outputs.at[i], is_product));
    for (int i = 0; i < c->inputs.count; i++) {
        bool is_addend = c->kind == COMMAND_MATMUL && i == 2;
        DEMAND(may_meet(output, c->inputs.at[i], is_addend));
    }
    for (int i = 0; c->program && i < c->program->input_count; i++) {
        bool runs_in_place = c->kind == COMMAND_MAP || (is_product && i == 0);
        DEMAND(may_meet(output, &c->program->inputs[i], runs_in_place));
    }
    return TFT_OK;
}

/* ---- The whole ---- */

#define CHECK_ENTRY(KIND, name, ...) [COMMAND_##KIND] = check_##name##_command,

static command_checker *const checkers[COMMAND_KIND_COUNT] = {COMMAND_KINDS(CHECK_ENTRY)};

bool file_can_hold(command_kind kind) { return checkers[kind]; }

static tft_status check_command(const command *c) {
    if (!file_can_hold(c->kind))
        return FAIL(TFT_ERR_FORMAT, "a file cannot hold this kind of command");
    bool needs_program =
        c->kind == COMMAND_MAP || c->kind == COMMAND_REDUCE || c->kind == COMMAND_ROWS;
    DEMAND(needs_program == (c->program != NULL) || has_epilogue(c->kind, 1));
    if (c->program) {
        TRY(check_program(c->program));
        DEMAND(c->program->output_count == 1 || c->kind == COMMAND_MAP);
    }
    TRY(checkers[c->kind](c));
    for (int i = 0; i < c->outputs.count; i++)
        if (c->outputs.at[i]) TRY(check_output_overlap(c, i));
    return TFT_OK;
}

tft_status command_check(const command *c) {
    return named(command_infos[c->kind].name, check_command(c));
}

/* Gathers, scatters, searches and unpooling guard each position as they read it. */
tft_status command_check_values(const command *c) {
    switch (c->kind) {
    case COMMAND_RESAMPLE: return check_tap_tables(c);
    case COMMAND_RECURRENCE:
    case COMMAND_RECURRENCE_VJP: return check_step_starts(c);
    default: return TFT_OK;
    }
}
