#include "cpu/matmul.h"

#include "cpu/gemm.h"
#include "cpu/map.h"
#include "runtime/status.h"

static ptrdiff_t step_along(const view *v, int axis) {
    return v->shape.dims[axis] > 1 ? v->strides[axis] : axis >= BATCH_AXES;
}

static matrix matrix_of(const view *v, bool summed) {
    return (matrix){view_data(v),
                    v->dtype,
                    {step_along(v, 2), step_along(v, 3)},
                    {step_along(v, 0), summed ? 0 : step_along(v, 1)},
                    summed ? step_along(v, 1) : 0};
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
                      given->beta,
                      NULL};
    if (!call->program) return cpu_gemm(&p);
    epilogue after;
    bytecode_prepare(&after.bytecode, call->program, false);
    after.target = call->outputs.at[1];
    after.is_done = false;
    p.epilogue = &after;
    TRY(cpu_gemm(&p));
    return after.is_done ? TFT_OK : cpu_map(call->program, after.target);
}
