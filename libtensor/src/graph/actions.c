#include "graph/actions.h"

#include <string.h>

ALWAYS_INLINE char *address_of(place p, char *const *addresses) {
    int64_t offset = (int64_t)(p & (2 * (uint64_t)MOST_PLACE_OFFSET - 1)) - MOST_PLACE_OFFSET;
    return addresses[p >> PLACE_OFFSET_BITS] + offset;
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

NEVER_INLINE static void reduce(char *to, const char *values, const action *a) {
    size_t length = (size_t)a->count, inner = (size_t)a->reduction.inner;
    if (inner == 1) a->reduction.kernels->rows((partials){to}, values, a->rows, length);
    for (int outer = 0; inner > 1 && outer < a->rows; outer++) {
        const void *runs[REDUCE_ROW_GROUP];
        for (size_t i = 0; i < length; i++, values += inner * a->width) runs[i] = values;
        a->reduction.kernels->columns((partials){to}, runs, length, inner, 0);
        to += inner * (size_t)a->reduction.total_width;
    }
}

NEVER_INLINE static void multiply(char *to, const action *a, char *const *addresses) {
    const gemm_kernels *g = &kernels.of[a->width == 4 ? TFT_F32 : TFT_F64].gemm;
    cell one = a->width == 4 ? (cell){.f32 = {1}} : (cell){.f64 = {1}};
    g->strip(
        &(gemm_strip){.rows = a->rows,
                      .columns = (size_t)a->product.columns,
                      .depth = (size_t)a->count,
                      .a = address_of(a->product.a, addresses),
                      .b = addresses[SCRATCH_BASE],
                      .addend = a->product.addend ? address_of(a->product.addend, addresses) : NULL,
                      .c = to,
                      .a_row = a->product.a_row,
                      .a_step = a->product.a_step,
                      .b_panel = g->tile_columns,
                      .b_step = (a->product.columns + g->lanes - 1) & -g->lanes,
                      .addend_row = a->product.addend_row,
                      .c_row = a->product.columns,
                      .alpha = &one,
                      .beta = &one});
}

const action *run_actions(const action *a, const action *end, char *const *addresses) {
    for (; a < end && a->kind != RUN_NODE; a++) {
        char *to = address_of(a->to, addresses);
        if (a->kind == RUN_KERNEL)
            a->kernel(to, address_of(a->from[0], addresses), address_of(a->from[1], addresses),
                      address_of(a->from[2], addresses), (size_t)a->count);
        else if (a->kind == RUN_SET)
            repeat(to, &a->constant, a);
        else if (a->kind == RUN_REDUCE)
            reduce(to, address_of(a->reduction.values, addresses), a);
        else if (a->kind == RUN_PRODUCT)
            multiply(to, a, addresses);
        else if (a->kind == RUN_FILL || a->count * a->rows == 1)
            repeat(to, address_of(a->source, addresses), a);
        else
            mover(a->width)->copy(to, (steps){a->steps[0], a->steps[1]},
                                  address_of(a->source, addresses),
                                  (steps){a->steps[2], a->steps[3]}, a->rows, (size_t)a->count);
    }
    return a;
}
