#include "cpu/matmul.h"

#include "cpu/epilogue.h"
#include "cpu/gemm.h"
#include "cpu/map.h"
#include "runtime/status.h"

static ptrdiff_t step_along(const view *v, int axis) {
    return v->shape.dims[axis] > 1 ? v->strides[axis] : axis >= BATCH_AXES;
}

ALWAYS_INLINE matrix matrix_of(const view *v, bool summed) {
    return (matrix){view_data(v),
                    v->dtype,
                    {step_along(v, 2), step_along(v, 3)},
                    {step_along(v, 0), summed ? 0 : step_along(v, 1)},
                    summed ? step_along(v, 1) : 0};
}

/* ---- Operands for kernels.bf16_pairs ---- */

enum { USES_TO_REPAY_COPY = 96 };

static bool lies_in_pairs(const view *v, int depth_axis) {
    bool is_even = (uintptr_t)view_data(v) % sizeof(float) == 0;
    for (int axis = 0; axis < MATMUL_RANK; axis++)
        is_even &= axis == depth_axis || v->shape.dims[axis] == 1 || v->strides[axis] % 2 == 0;
    return is_even && v->strides[depth_axis] == 1;
}

static bool can_pair(const view *v, int depth_axis, int64_t uses) {
    if (v->dtype != TFT_BF16 || v->shape.dims[depth_axis] % 2 != 0) return false;
    view distinct = view_without_repeats(v);
    return lies_in_pairs(v, depth_axis) ||
           (uses >= USES_TO_REPAY_COPY && view_size(&distinct) == view_size(v));
}

/* Describes the pairs of v, or if need be those of a copy, which the caller releases. */
static tft_status pair_up(matrix *m, view *copy, const view *v, int depth_axis, bool summed) {
    if (!lies_in_pairs(v, depth_axis)) {
        axis_order order = {{0, 1, depth_axis == 2 ? 3 : 2, (int8_t)depth_axis}};
        TRY(view_allocate(copy, &v->shape, v->dtype, order));
        TRY(cpu_copy(copy, v));
        v = copy;
    }
    view halved = *v;
    for (int axis = 0; axis < MATMUL_RANK; axis++)
        halved.strides[axis] /= axis == depth_axis ? 1 : 2;
    *m = matrix_of(&halved, summed);
    m->dtype = TFT_F32;
    return TFT_OK;
}

static tft_status multiply(gemm_problem *p, const view *a, const view *b, bool summed) {
    p->is_paired = kernels.bf16_pairs.strip && p->c.dtype == TFT_F32 &&
                   can_pair(a, 3, p->columns) && can_pair(b, 2, p->rows);
    if (!p->is_paired) return cpu_gemm(p);
    view copies[2] = {0};
    p->depth /= 2;
    tft_status status = pair_up(&p->a, &copies[0], a, 3, summed);
    if (status == TFT_OK) status = pair_up(&p->b, &copies[1], b, 2, summed);
    if (status == TFT_OK) status = cpu_gemm(p);
    for (int i = 0; i < 2; i++) storage_release(copies[i].storage);
    return status;
}

tft_status cpu_matmul(const command *call) {
    const matmul_parameters *given = call->parameters;
    const view *c = call->outputs.at[0], *const *in = call->inputs.at;
    const tft_dim_t *dims = c->shape.dims, *a_dims = in[0]->shape.dims;
    gemm_problem p = {dims[2],
                      dims[3],
                      a_dims[3],
                      given->summed ? a_dims[1] : 1,
                      {dims[0], dims[1]},
                      matrix_of(in[0], given->summed),
                      matrix_of(in[1], given->summed),
                      matrix_of(c, false),
                      in[2] ? matrix_of(in[2], false) : (matrix){NULL},
                      given->alpha,
                      .beta = given->beta,
                      .memo = call->memo};
    epilogue after;
    p.epilogue = epilogue_of(&after, call);
    TRY(multiply(&p, in[0], in[1], given->summed));
    return epilogue_finish(p.epilogue);
}
