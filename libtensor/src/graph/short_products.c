/* A product of small matrices as actions: b is copied into whole vectors, and strips pass over it.
 */
#include "graph/plan.h"
#include "runtime/status.h"

enum {
    MOST_DEPTH = 31, /* beyond which cpu_gemm() may sum in another order */
    MOST_ROWS = 16,
    MOST_B_BYTES = 2048,
};
enum { C, A, B, ADDEND, OPERANDS };

static int32_t step_along(const view *v, int axis) {
    return v->shape.dims[axis] > 1 ? (int32_t)v->strides[axis] : axis == 3;
}

static bool is_plain_matrix(const view *v, tft_dtype dtype) {
    const tft_dim_t *dims = v->shape.dims;
    return v->dtype == dtype && dims[0] * dims[1] == 1 && view_size(v) > 0 &&
           max64(abs64(v->strides[2]), abs64(v->strides[3])) <= INT32_MAX / MOST_ROWS / 8;
}

static bool suits(const view *const *v, const matmul_parameters *given) {
    tft_dtype dtype = v[C]->dtype;
    if ((dtype != TFT_F32 && dtype != TFT_F64) || !cell_is_one(&given->alpha, dtype)) return false;
    for (int i = 0; i < OPERANDS; i++)
        if (v[i] && !is_plain_matrix(v[i], dtype)) return false;
    int64_t depth = v[A]->shape.dims[3], columns = v[C]->shape.dims[3];
    int64_t b_bytes = depth * round_up(columns, kernels.of[dtype].gemm.lanes) * dtype_width(dtype);
    return view_size(v[C]) > 1 && v[C]->shape.dims[2] <= MOST_ROWS && depth <= MOST_DEPTH &&
           b_bytes <= MOST_B_BYTES && view_is_dense(v[C], ROW_MAJOR) &&
           (!v[ADDEND] || (cell_is_one(&given->beta, dtype) && step_along(v[ADDEND], 3) == 1));
}

static void add_actions(plan *p, const view *const *v, const place *at) {
    const gemm_kernels *g = &kernels.of[v[C]->dtype].gemm;
    uint8_t width = (uint8_t)dtype_width(v[C]->dtype);
    int32_t rows = (int32_t)v[C]->shape.dims[2], columns = (int32_t)v[C]->shape.dims[3];
    int32_t depth = (int32_t)v[A]->shape.dims[3], pitch = (int32_t)round_up(columns, g->lanes);
    int32_t a_row = step_along(v[A], 2), addend_row = v[ADDEND] ? step_along(v[ADDEND], 2) : 0;
    place b = place_in(SCRATCH_BASE, 0);
    if (pitch > columns)
        p->actions.at[p->actions.count++] =
            (action){RUN_SET, width, 0, depth * pitch, b, .constant = {{0, 0}}};
    p->actions.at[p->actions.count++] =
        (action){RUN_COPY,
                 width,
                 (uint16_t)depth,
                 columns,
                 b,
                 .source = at[B],
                 .steps = {pitch, 1, step_along(v[B], 2), step_along(v[B], 3)}};
    for (int64_t row = 0; row < rows; row += g->tile_rows) {
        place addend = v[ADDEND] ? at[ADDEND] + (place)(row * addend_row * width) : 0;
        p->actions.at[p->actions.count++] =
            (action){RUN_PRODUCT,
                     width,
                     (uint16_t)min64(rows - row, g->tile_rows),
                     depth,
                     at[C] + (place)(row * columns * width),
                     .product = {at[A] + (place)(row * a_row * width), addend, a_row,
                                 step_along(v[A], 3), addend_row, columns}};
    }
}

tft_status plan_short_product(bool *is_short, const graph *g, node *n) {
    const view *views[OPERANDS];
    place places[OPERANDS];
    *is_short = false;
    for (int i = 0; i < OPERANDS; i++) {
        operand o = i == C ? n->operands[0] : node_inputs(n)[i - A];
        views[i] = o.buffer == NONE ? NULL : &g->layouts.at[o.layout];
        if (views[i] && !find_place(&places[i], g, o)) return TFT_OK;
    }
    if (!suits(views, n->parameters)) return TFT_OK;
    int32_t before = g->plan->actions.count;
    TRY(LIST_RESERVE(g->plan->actions, 2 + MOST_ROWS));
    add_actions(g->plan, views, places);
    *is_short = true;
    if (n->length > 0) TRY(plan_short_program(is_short, g, n));
    if (!*is_short) g->plan->actions.count = before;
    return TFT_OK;
}
