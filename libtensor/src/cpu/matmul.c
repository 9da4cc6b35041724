#include "cpu/matmul.h"

#include "cpu/gemm.h"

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

tft_status cpu_matmul(const view *c, const view *a, const view *b, const view *addend,
                      const matmul_parameters *given) {
    const tft_dim_t *dims = c->shape.dims;
    return cpu_gemm(&(gemm_problem){dims[2],
                                    dims[3],
                                    a->shape.dims[3],
                                    given->summed ? a->shape.dims[1] : 1,
                                    {dims[0], dims[1]},
                                    matrix_of(a, given->summed),
                                    matrix_of(b, given->summed),
                                    matrix_of(c, false),
                                    addend ? matrix_of(addend, false) : (matrix){NULL},
                                    given->alpha,
                                    given->beta});
}
