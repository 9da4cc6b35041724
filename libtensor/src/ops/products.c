/* The shapes and dtypes of matmul, dot and the addmm family. */
#include "core/handle.h"
#include "core/scalar.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "ops/multiplying.h"
#include "runtime/status.h"

static view at_rank_four(view v) {
    int missing = TFT_MAX_DIMS - v.shape.ndims;
    for (int axis = TFT_MAX_DIMS - 1; axis >= 0; axis--) {
        v.shape.dims[axis] = axis < missing ? 1 : v.shape.dims[axis - missing];
        v.strides[axis] = axis < missing ? 0 : v.strides[axis - missing];
    }
    v.shape.ndims = TFT_MAX_DIMS;
    return v;
}

/* On the right of a product, a vector is a column. */
static view as_columns(view v, bool is_vector) {
    if (is_vector) view_insert_axis(&v, v.shape.ndims);
    return at_rank_four(v);
}

static tft_status mismatch(const view *a, const view *b, const char *reason) {
    return FAIL(TFT_ERR_SHAPE, "shapes %s and %s cannot be multiplied: %s", SHAPE_TEXT(&a->shape),
                SHAPE_TEXT(&b->shape), reason);
}

static tft_status begin(multiplication *m, tft_dtype *dtype, const view *a, const view *b) {
    if (a->shape.ndims == 0 || b->shape.ndims == 0) return mismatch(a, b, "one has rank 0");
    *m = (multiplication){
        at_rank_four(*a), as_columns(*b, b->shape.ndims == 1), false, NULL, tft_int(1), tft_int(0)};
    if (m->a.shape.dims[3] != m->b.shape.dims[2]) return mismatch(a, b, "the inner sizes differ");
    return dtype_promote(dtype, a->dtype, b->dtype);
}

/* Allocates the result, whose axes are those of `stacked`, a rank-4 shape, less `dropped`. */
static tft_status multiply(view *out, const multiplication *m, const shape *stacked,
                           axis_set dropped, tft_dtype dtype) {
    TRY(shape_check(stacked));
    TRY(view_allocate_on(out, stacked, dtype, ROW_MAJOR, view_device(&m->a)));
    TRY(view_keep_if(out, multiply_into(out, m)));
    view_drop_axes(out, dropped);
    return TFT_OK;
}

static tft_status matmul(tft_array *out, const view *a, const view *b) {
    multiplication m;
    tft_dtype dtype;
    view result;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(b);
    TRY(begin(&m, &dtype, a, b));
    shape stacked = {4, {1, 1, m.a.shape.dims[2], m.b.shape.dims[3]}};
    axis_set dropped = (a->shape.ndims == 1 ? 1u << 2 : 0) | (b->shape.ndims == 1 ? 1u << 3 : 0);
    for (int axis = 0; axis < 2; axis++) {
        tft_dim_t left = m.a.shape.dims[axis], right = m.b.shape.dims[axis];
        if (left != right && left != 1 && right != 1)
            return mismatch(a, b, "the batch axes do not broadcast");
        stacked.dims[axis] = left == 1 ? right : left;
        if (a->shape.ndims < 4 - axis && b->shape.ndims < 4 - axis) dropped |= 1u << axis;
    }
    TRY(multiply(&result, &m, &stacked, dropped, dtype));
    return handle_publish(out, &result);
}

/* Every row of a meets every matrix of b. A batch axis of a goes to the first of the two batch
 * places, and in the result the rows of a come before the batch axes of b. */
static tft_status dot_with_stack(view *out, const view *a, const view *b) {
    multiplication m;
    tft_dtype dtype;
    TRY(begin(&m, &dtype, a, b));
    TRY(rank_check(a->shape.ndims + b->shape.ndims - 2));
    m.a = view_permuted(&m.a, (int[]){1, 0, 2, 3});
    shape stacked = {4,
                     {a->shape.ndims == 3 ? m.a.shape.dims[0] : m.b.shape.dims[0],
                      m.b.shape.dims[1], m.a.shape.dims[2], m.b.shape.dims[3]}};
    TRY(shape_check(&stacked));
    bool rows_first = a->shape.ndims < 3;
    axis_order order = rows_first ? (axis_order){{2, 0, 1, 3}} : (axis_order){{0, 2, 1, 3}};
    TRY(view_allocate_on(out, &stacked, dtype, order, view_device(a)));
    TRY(view_keep_if(out, multiply_into(out, &m)));
    *out = view_in_order(out, order);
    if (rows_first)
        view_drop_axes(out, (a->shape.ndims == 1 ? 1u : 0) | (b->shape.ndims == 3 ? 2u : 0));
    return TFT_OK;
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
} family_member;

static const family_member ADDMM = {"addmm", "they must be matrices", 2, 2},
                           ADDMV = {"addmv", "they must be a matrix and a vector", 2, 1},
                           ADDBMM = {"addbmm", "they must be batches of one length", 3, 3};

static tft_status add_product(view *out, const family_member *f, const view *input, const view *a,
                              const view *b, tft_scalar beta, tft_scalar alpha, bool in_place) {
    multiplication m;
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
    shape result = {vector ? 1 : 2, {m.a.shape.dims[2], m.b.shape.dims[3], 1, 1}};
    TRY(shape_check(&result));
    TRY(shape_check_broadcasts_to(&input->shape, &result));
    if (in_place) {
        if (!shape_equal(&input->shape, &result))
            return FAIL(TFT_ERR_SHAPE, "the result has shape %s, but the target %s",
                        SHAPE_TEXT(&result), SHAPE_TEXT(&input->shape));
        TRY(dtype_check_store(dtype, input->dtype));
        TRY(acquire(input, WRITE));
    }
    view wide;
    view_broadcast(&wide, input, &result);
    wide = as_columns(wide, vector);
    m.input = &wide;
    m.summed = f->a_rank == 3;
    m.alpha = alpha;
    m.beta = beta;
    return multiply(out, &m, &wide.shape, vector ? 0xb : 0x3, dtype);
}

static tft_status add_product_new(tft_array *out, const family_member *f, const view *input,
                                  const view *a, const view *b, tft_scalar beta, tft_scalar alpha) {
    view result;
    tft_status status = out ? add_product(&result, f, input, a, b, beta, alpha, false)
                            : FAIL(TFT_ERR_ARGUMENT, "out is null");
    return named(f->name, status == TFT_OK ? handle_publish(out, &result) : status);
}

/* The product is made apart and then copied, since any operand may overlap the target. */
static tft_status add_product_into(const family_member *f, const view *input, const view *a,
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
