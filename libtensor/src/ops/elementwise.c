/* The rules of element-wise operations: which dtype they compute in, and what shape they give. */
#include "ops/elementwise.h"

#include <string.h>

#include "core/default_dtype.h"
#include "core/handle.h"
#include "core/overlap.h"
#include "executor/submit.h"
#include "fusion/acquire.h"
#include "fusion/expression.h"
#include "program/lowering.h"
#include "runtime/status.h"

typedef struct {
    shape shape;
    device *device;                   /* of the first operand that is on a GPU */
    tft_dtype computed[MAX_OPERANDS]; /* what each operand is converted to */
    tft_dtype rounded;                /* the 16-bit float that float32 stands in for, or float32 */
    cell constants[MAX_OPERANDS];
} call;

/* A comparison can do without one dtype for both sides: each then keeps a dtype that holds it. */
static bool compare_apart(call *c, const tft_operand *operands) {
    for (int i = 0; i < 2; i++) {
        const tft_operand *own = &operands[i];
        const view *other = operands[1 - i].array;
        if (own->array || !other) continue;
        tft_dtype usual = dtype_beside_scalar(other->dtype, scalar_kind(&own->scalar));
        if (scalar_fits(&own->scalar, usual)) return false;
        c->computed[1 - i] = c->computed[i] = dtype_widest(usual);
        if (!scalar_fits(&own->scalar, c->computed[i]))
            c->computed[i] = c->computed[i] == TFT_U64 ? TFT_I64 : TFT_U64;
        return true;
    }
    if (!operands[0].array || !dtypes_clash(operands[0].array->dtype, operands[1].array->dtype))
        return false;
    for (int i = 0; i < 2; i++) c->computed[i] = operands[i].array->dtype;
    return true;
}

static tft_status promote_operands(tft_dtype *out, int count, const tft_operand *operands) {
    tft_dtype dtype = TFT_BOOL;
    /* A float goes first, since it holds two integers that clash with each other. */
    for (int i = 2; i < count; i++)
        if (operands[i].array && kind_of(operands[i].array->dtype) >= KIND_FLOAT)
            dtype = operands[i].array->dtype;
    for (int i = 0; i < count; i++)
        if (operands[i].array && operands[i].array->dtype != dtype)
            TRY(dtype_promote(&dtype, dtype, operands[i].array->dtype));
    for (int i = 0; i < count; i++)
        if (!operands[i].array)
            dtype = dtype_beside_scalar(dtype, scalar_kind(&operands[i].scalar));
    *out = dtype;
    return TFT_OK;
}

static tft_status choose_dtypes(call *c, const op_info *info, const tft_operand *operands) {
    int first = info->rule == RULE_SELECT, count = info->arity;
    tft_dtype dtype = TFT_BOOL;
    if (info->rule == RULE_COMPARE && compare_apart(c, operands)) {
        dtype = c->computed[0];
    } else {
        if (info->rule != RULE_LOGICAL)
            TRY(promote_operands(&dtype, count - first, operands + first));
        for (int i = 0; i < count; i++)
            c->computed[i] = i < first                    ? TFT_BOOL
                             : info->rule == RULE_INEXACT ? dtype_fractional(dtype)
                                                          : dtype;
    }
    if (!(info->takes >> kind_of(dtype) & 1))
        return FAIL(TFT_ERR_TYPE, "is not defined for %s", dtype_name(dtype));
    if (first && operands[0].array && operands[0].array->dtype != TFT_BOOL)
        return FAIL(TFT_ERR_TYPE, "the condition must be bool, not %s",
                    dtype_name(operands[0].array->dtype));
    return TFT_OK;
}

static bool compares_or_selects(tft_op op) {
    return op_infos[op].rule == RULE_COMPARE || op == TFT_OP_WHERE || op == TFT_OP_CLIP ||
           op == TFT_OP_MAXIMUM || op == TFT_OP_MINIMUM;
}

/* Beside a 16-bit float, a scalar enters arithmetic as float32. One that is compared or selected
 * stands for the element that it would be stored as, so that tensor([0.1]) == 0.1 in any dtype. */
static tft_status convert_scalar(cell *out, const call *c, tft_op op, tft_scalar scalar,
                                 int position) {
    if (c->rounded != TFT_F32 && compares_or_selects(op) && scalar_fits(&scalar, c->rounded)) {
        TRY(scalar_to_cell(out, &scalar, c->rounded));
        scalar = scalar_from_element(out, c->rounded);
    }
    return scalar_to_cell(out, &scalar, c->computed[position]);
}

static bool are_alike(const view *a, const view *b) {
    return a->dtype == b->dtype && view_device(a) == view_device(b) &&
           shape_equal(&a->shape, &b->shape);
}

/* One float32 or float64 array, alone, or beside another like it or a real number. It is the
 * commonest call, and has nothing to promote or broadcast. Gives that array, or NULL. */
static const view *plain_floats(const op_info *info, const tft_operand *operands) {
    const tft_operand *other = &operands[info->arity - 1];
    const view *a = operands[0].array, *b = other->array;
    if (info->arity > 2 || info->rule == RULE_LOGICAL || !(info->takes & FLOATS)) return NULL;
    if (!a || (a->dtype != TFT_F32 && a->dtype != TFT_F64)) return NULL;
    if (b) return a == b || are_alike(a, b) ? a : NULL;
    bool is_real = other->scalar.kind == TFT_SCALAR_FLOAT || other->scalar.kind == TFT_SCALAR_INT;
    return is_real && info->rule != RULE_COMPARE ? a : NULL;
}

static tft_status resolve(call *c, tft_op op, int count, const tft_operand *operands) {
    const op_info *info = &op_infos[op];
    if (count != info->arity)
        return FAIL(TFT_ERR_ARGUMENT, "takes %d operands, not %d", info->arity, count);
    REQUIRE(operands);
    const view *plain = plain_floats(info, operands);
    if (plain) {
        c->shape = plain->shape;
        c->device = view_device(plain);
        c->computed[0] = c->computed[1] = plain->dtype;
        c->rounded = TFT_F32;
        if (operands[count - 1].array) return TFT_OK;
        return scalar_to_cell(&c->constants[1], &operands[1].scalar, plain->dtype);
    }
    c->shape.ndims = 0;
    c->device = NULL;
    for (int i = 0; i < count; i++) {
        if (operands[i].array && !c->device) c->device = view_device(operands[i].array);
        if (!operands[i].array)
            TRY(scalar_check(&operands[i].scalar));
        else if (c->shape.ndims == 0)
            c->shape = operands[i].array->shape;
        else
            TRY(shape_broadcast(&c->shape, &operands[i].array->shape));
    }
    TRY(choose_dtypes(c, info, operands));
    if (op == TFT_OP_POW && kind_of(c->computed[1]) == KIND_INTEGER && !operands[1].array &&
        scalar_real(&operands[1].scalar) < 0)
        return FAIL(TFT_ERR_ARGUMENT, "%s cannot be raised to a negative power; cast it to a float",
                    dtype_name(c->computed[0]));
    c->rounded = TFT_F32;
    if (UNLIKELY(is_half(c->computed[count - 1])) && op != TFT_OP_NEXTAFTER) {
        c->rounded = c->computed[count - 1];
        for (int i = 0; i < count; i++) c->computed[i] = dtype_working(c->computed[i]);
    }
    for (int i = 0; i < count; i++)
        if (!operands[i].array) TRY(convert_scalar(&c->constants[i], c, op, operands[i].scalar, i));
    return TFT_OK;
}

static tft_status build(expression *e, const call *c, tft_op op, const tft_operand *operands,
                        int *result) {
    int values[MAX_OPERANDS];
    for (int i = 0; i < op_infos[op].arity; i++) {
        if (operands[i].array) {
            TRY(expression_operand(e, operands[i].array, &values[i]));
            values[i] = program_cast(&e->program, values[i], c->computed[i]);
        } else {
            values[i] = program_constant(&e->program, &c->constants[i], c->computed[i]);
        }
    }
    *result = program_apply(&e->program, op, values);
    if (value_dtype(&e->program, *result) == TFT_F32)
        *result = program_cast(&e->program, *result, c->rounded);
    return TFT_OK;
}

/* The order in memory that the operands of full size agree on, or else row-major. */
static axis_order result_order(const shape *s, int count, const tft_operand *operands) {
    const view *model = NULL;
    axis_order order = ROW_MAJOR;
    for (int i = 0; i < count && s->ndims > 1; i++) {
        const view *v = operands[i].array;
        if (!v || !shape_equal(&v->shape, s) || view_distinct_bytes(v) != (int64_t)view_bytes(v))
            continue;
        axis_order own = view_order(v);
        if (model && memcmp(&own, &order, sizeof order) != 0) return ROW_MAJOR;
        model = v;
        order = own;
    }
    return order;
}

static bool lies_in_runs(const view *v, const shape *s) {
    enum { SHORTEST_ROW_BYTES = 256 }; /* shorter ones are better gathered */
    bool has_long_rows = v->shape.ndims == 2 && v->strides[1] == 1 &&
                         v->shape.dims[1] * dtype_width(v->dtype) >= SHORTEST_ROW_BYTES;
    return shape_equal(&v->shape, s) &&
           (s->ndims == 1 || has_long_rows || view_is_dense(v, ROW_MAJOR));
}

/* Whether the call suits COMMAND_TINY_MAP. Lowering would change the bits only of a power. */
static bool is_tiny(const call *c, tft_op op, int count, const tft_operand *operands) {
    int64_t size = shape_size(&c->shape);
    int width = dtype_width(c->computed[0]);
    bool is_short = size <= MAX_TINY_SIZE ||
                    (op_infos[op].cost == CHEAP && size * max64(width, 4) <= MAX_CHEAP_TINY_BYTES);
    bool tiny = !c->device && is_short && count <= 2 && op != TFT_OP_POW &&
                has_tiny_map(op, c->computed[0]) && c->computed[0] == c->computed[count - 1];
    for (int i = 0; tiny && i < count; i++) {
        const view *v = operands[i].array;
        tiny =
            !v || (v->dtype == c->computed[0] && (lies_in_runs(v, &c->shape) || view_size(v) == 1));
    }
    return tiny;
}

static tft_status submit_tiny(const view *out, const call *c, tft_op op, int count,
                              const tft_operand *operands) {
    const view *inputs[] = {operands[0].array, operands[count - 1].array};
    tiny_map_parameters parameters;
    parameters.op = op;
    parameters.dtype = c->computed[0];
    for (int i = 0; i < count; i++)
        if (!inputs[i]) parameters.constants[i] = c->constants[i];
    return submit(&(command){COMMAND_TINY_MAP, NULL, VIEWS(out), {count, inputs}, &parameters});
}

static tft_status apply_tiny(view *out, const call *c, tft_op op, int count,
                             const tft_operand *operands) {
    for (int i = 0; i < count; i++)
        if (operands[i].array) TRY(acquire(operands[i].array, READ));
    TRY(view_allocate(out, &c->shape, op_result_dtype(op, c->computed[0]), ROW_MAJOR));
    return view_keep_if(out, submit_tiny(out, c, op, count, operands));
}

/* For an acquired target. An operand that is still pending is left to the general path. */
static bool is_tiny_into(const view *target, const call *c, tft_op op, int count,
                         const tft_operand *operands) {
    bool tiny = !view_device(target) && view_size(target) > 0 &&
                target->dtype == op_result_dtype(op, c->computed[0]) &&
                lies_in_runs(target, &c->shape) && is_tiny(c, op, count, operands);
    for (int i = 0; tiny && i < count; i++) {
        const view *v = operands[i].array;
        tiny =
            !v || view_equal(v, target) || (!v->storage->pending && !views_may_overlap(v, target));
    }
    return tiny;
}

tft_status apply(view *out, tft_op op, int count, const tft_operand *operands) {
    call c;
    expression e;
    int result;
    TRY(resolve(&c, op, count, operands));
    if (is_tiny(&c, op, count, operands)) return apply_tiny(out, &c, op, count, operands);
    expression_begin(&e, &c.shape, c.device);
    tft_status status = build(&e, &c, op, operands, &result);
    if (status == TFT_OK)
        status = expression_result(out, &e, result, result_order(&c.shape, count, operands));
    expression_end(&e);
    return status;
}

tft_status apply_into(const view *target, tft_op op, int count, const tft_operand *operands) {
    call c;
    expression e;
    int result;
    REQUIRE(target);
    TRY(resolve(&c, op, count, operands));
    TRY(shape_check_broadcasts_to(&c.shape, &target->shape));
    TRY(dtype_check_store(op_result_dtype(op, c.computed[count - 1]), target->dtype));
    TRY(acquire(target, WRITE));
    if (is_tiny_into(target, &c, op, count, operands))
        return submit_tiny(target, &c, op, count, operands);
    expression_begin(&e, &target->shape, view_device(target));
    tft_status status = build(&e, &c, op, operands, &result);
    if (status == TFT_OK) status = expression_store(target, &e, result);
    expression_end(&e);
    return status;
}

static tft_status check_op(tft_op op) {
    return (unsigned)op < OP_COUNT
               ? TFT_OK
               : FAIL(TFT_ERR_ARGUMENT, "apply: %d is not an operation", (int)op);
}

static tft_status apply_and_publish(tft_array *out, tft_op op, int count,
                                    const tft_operand *operands) {
    view result;
    REQUIRE(out);
    TRY(apply(&result, op, count, operands));
    return handle_publish(out, &result);
}

tft_status tft_apply(tft_array *out, tft_op op, int count, const tft_operand *operands) {
    TRY(check_op(op));
    return named(op_infos[op].name, apply_and_publish(out, op, count, operands));
}

tft_status tft_apply_into(tft_array target, tft_op op, int count, const tft_operand *operands) {
    TRY(check_op(op));
    return named(op_infos[op].name, apply_into(target, op, count, operands));
}
