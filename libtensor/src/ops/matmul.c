/* The shapes and dtypes of matmul, dot and the addmm family. */
#include "core/handle.h"
#include "core/scalar.h"
#include "fusion/acquire.h"
#include "ops/batched_matmul.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "runtime/status.h"

/* Adds leading axes of size 1. With `is_column` the view is a vector, and gets a last axis too. */
static void raise_rank(view *out, const view *v, int ndims, bool is_column) {
    int missing = ndims - is_column - v->shape.ndims;
    *out = *v;
    out->shape.ndims = ndims;
    for (int axis = 0; axis < ndims; axis++) {
        bool is_own = axis >= missing && axis - missing < v->shape.ndims;
        out->shape.dims[axis] = is_own ? v->shape.dims[axis - missing] : 1;
        out->strides[axis] = is_own ? v->strides[axis - missing] : axis >= missing;
    }
}

static tft_status mismatch(const view *a, const view *b, const char *reason) {
    return FAIL(TFT_ERR_SHAPE, "shapes %s and %s cannot be multiplied: %s", SHAPE_TEXT(&a->shape),
                SHAPE_TEXT(&b->shape), reason);
}

static tft_status begin(matmul_operands *m, tft_dtype *dtype, const view *a, const view *b) {
    if (a->shape.ndims == 0 || b->shape.ndims == 0) return mismatch(a, b, "one has rank 0");
    int ndims = (int)max64(max64(a->shape.ndims, b->shape.ndims), MATMUL_RANK);
    raise_rank(&m->a, a, ndims, false);
    raise_rank(&m->b, b, ndims, b->shape.ndims == 1);
    m->summed = false;
    m->input = NULL;
    m->alpha = tft_int(1);
    m->beta = tft_int(0);
    if (m->a.shape.dims[ndims - 1] != m->b.shape.dims[ndims - 2])
        return mismatch(a, b, "the inner sizes differ");
    return dtype_promote(dtype, a->dtype, b->dtype);
}

/* Allocates the result, whose axes are those of `stacked` less `dropped`. */
static tft_status multiply(view *out, const matmul_operands *m, const shape *stacked,
                           axis_set dropped, tft_dtype dtype) {
    TRY(shape_check(stacked));
    TRY(view_allocate_on(out, stacked, dtype, ROW_MAJOR, view_device(&m->a)));
    TRY(view_keep_if(out, matmul_batches(out, m)));
    view_drop_axes(out, dropped);
    return TFT_OK;
}

static tft_status matmul(tft_array *out, const view *a, const view *b) {
    matmul_operands m;
    tft_dtype dtype;
    view result;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(b);
    TRY(begin(&m, &dtype, a, b));
    shape stacked = m.a.shape;
    int ndims = stacked.ndims, rows = ndims - 2, columns = ndims - 1;
    stacked.dims[columns] = m.b.shape.dims[columns];
    axis_set dropped =
        (a->shape.ndims == 1 ? 1u << rows : 0) | (b->shape.ndims == 1 ? 1u << columns : 0);
    for (int axis = 0; axis < rows; axis++) {
        tft_dim_t left = m.a.shape.dims[axis], right = m.b.shape.dims[axis];
        if (left != right && left != 1 && right != 1)
            return mismatch(a, b, "the batch axes do not broadcast");
        stacked.dims[axis] = left == 1 ? right : left;
        if (a->shape.ndims < ndims - axis && b->shape.ndims < ndims - axis) dropped |= 1u << axis;
    }
    TRY(multiply(&result, &m, &stacked, dropped, dtype));
    return handle_publish(out, &result);
}

/* In memory, the rows of the matrix come before the batch axes of the stack. */
static tft_status matrix_by_stack(view *out, const view *matrix, const view *stack) {
    matmul_operands m;
    tft_dtype dtype;
    TRY(begin(&m, &dtype, matrix, stack));
    shape stacked = m.b.shape;
    int rows = stacked.ndims - 2;
    stacked.dims[rows] = matrix->shape.dims[0];
    axis_order order = ROW_MAJOR;
    for (int i = 0; i <= rows; i++) order.axes[i] = (int8_t)(i == 0 ? rows : i - 1);
    TRY(view_allocate_on(out, &stacked, dtype, order, view_device(matrix)));
    TRY(view_keep_if(out, matmul_batches(out, &m)));
    *out = view_in_order(out, order);
    return TFT_OK;
}

/* Every row of a meets every matrix of b. */
static tft_status dot_with_stack(view *out, const view *a, const view *b) {
    shape total = a->shape;
    tft_dim_t depth = total.dims[--total.ndims], rows = shape_size(&total);
    if (depth != b->shape.dims[b->shape.ndims - 2]) return mismatch(a, b, "the inner sizes differ");
    TRY(rank_check(a->shape.ndims + b->shape.ndims - 2));
    for (int axis = 0; axis < b->shape.ndims; axis++)
        if (axis != b->shape.ndims - 2) total.dims[total.ndims++] = b->shape.dims[axis];
    TRY(shape_check(&total));
    view matrix;
    TRY(reshaped_view(&matrix, a, &(shape){2, {rows, depth}}));
    tft_status status = matrix_by_stack(out, &matrix, b);
    storage_release(matrix.storage);
    if (status == TFT_OK) view_reshape(out, &total);
    return status;
}

static tft_status dot(tft_array *out, const view *a, const view *b) {
    view result;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(b);
    if (a->shape.ndims == 0 || b->shape.ndims == 0)
        TRY(apply(&result, TFT_OP_MUL, 2, (tft_operand[]){array_operand(a), array_operand(b)}));
    else if (b->shape.ndims > 2)
        TRY(dot_with_stack(&result, a, b));
    else
        return matmul(out, a, b);
    return handle_publish(out, &result);
}

typedef struct {
    const char *name, *operands;
    int a_rank, b_rank;
} addmm_form;

static const addmm_form ADDMM = {"addmm", "they must be matrices", 2, 2},
                        ADDMV = {"addmv", "they must be a matrix and a vector", 2, 1},
                        ADDBMM = {"addbmm", "they must be batches of one length", 3, 3};

static tft_status add_product(view *out, const addmm_form *f, const view *input, const view *a,
                              const view *b, tft_scalar beta, tft_scalar alpha, bool in_place) {
    matmul_operands m;
    tft_dtype dtype;
    REQUIRE(input);
    REQUIRE(a);
    REQUIRE(b);
    TRY(scalar_check(&alpha));
    TRY(scalar_check(&beta));
    if (a->shape.ndims != f->a_rank || b->shape.ndims != f->b_rank ||
        (f->a_rank == 3 && a->shape.dims[0] != b->shape.dims[0]))
        return mismatch(a, b, f->operands);
    TRY(begin(&m, &dtype, a, b));
    TRY(dtype_promote(&dtype, dtype, input->dtype));
    dtype =
        dtype_beside_scalar(dtype_beside_scalar(dtype, scalar_kind(&alpha)), scalar_kind(&beta));
    bool vector = f->b_rank == 1;
    shape result = {vector ? 1 : 2, {m.a.shape.dims[2], m.b.shape.dims[3]}};
    TRY(shape_check(&result));
    TRY(shape_check_broadcasts_to(&input->shape, &result));
    if (in_place) {
        if (!shape_equal(&input->shape, &result))
            return FAIL(TFT_ERR_SHAPE, "the result has shape %s, but the target %s",
                        SHAPE_TEXT(&result), SHAPE_TEXT(&input->shape));
        TRY(dtype_check_store(dtype, input->dtype));
        TRY(acquire(input, WRITE));
    }
    view broadcast, wide;
    view_broadcast(&broadcast, input, &result);
    raise_rank(&wide, &broadcast, MATMUL_RANK, vector);
    m.input = &wide;
    m.summed = f->a_rank == 3;
    m.alpha = alpha;
    m.beta = beta;
    return multiply(out, &m, &wide.shape, vector ? 0xb : 0x3, dtype);
}

static tft_status add_product_new(tft_array *out, const addmm_form *f, const view *input,
                                  const view *a, const view *b, tft_scalar beta, tft_scalar alpha) {
    view result;
    tft_status status = out ? add_product(&result, f, input, a, b, beta, alpha, false)
                            : FAIL(TFT_ERR_ARGUMENT, "out is null");
    return named(f->name, status == TFT_OK ? handle_publish(out, &result) : status);
}

/* The product is made apart and then copied, since any operand may overlap the target. */
static tft_status add_product_into(const addmm_form *f, const view *input, const view *a,
                                   const view *b, tft_scalar beta, tft_scalar alpha) {
    view result;
    TRY(named(f->name, add_product(&result, f, input, a, b, beta, alpha, true)));
    tft_status status = assign(input, &result);
    storage_release(result.storage);
    return named(f->name, status);
}

tft_status tft_matmul(tft_array *out, tft_array a, tft_array b) {
    return named("matmul", matmul(out, a, b));
}
tft_status tft_dot(tft_array *out, tft_array a, tft_array b) {
    return named("dot", dot(out, a, b));
}

#define PARAMETERS tft_array input, tft_array a, tft_array b, tft_scalar beta, tft_scalar alpha
#define GIVEN input, a, b, beta, alpha

tft_status tft_addmm(tft_array *out, PARAMETERS) { return add_product_new(out, &ADDMM, GIVEN); }
tft_status tft_addmv(tft_array *out, PARAMETERS) { return add_product_new(out, &ADDMV, GIVEN); }
tft_status tft_addbmm(tft_array *out, PARAMETERS) { return add_product_new(out, &ADDBMM, GIVEN); }
tft_status tft_addmm_into(PARAMETERS) { return add_product_into(&ADDMM, GIVEN); }
tft_status tft_addmv_into(PARAMETERS) { return add_product_into(&ADDMV, GIVEN); }
tft_status tft_addbmm_into(PARAMETERS) { return add_product_into(&ADDBMM, GIVEN); }
