/* One C function for each row of the table of operations. */
#include "core/op_table.h"
#include "ops/elementwise.h"
#include "runtime/status.h"

/* Bit i of `arrays` says that operand i is meant to be an array, so that NULL there is an error
 * and not a scalar. */
static tft_status call_named(tft_array *out, tft_op op, unsigned arrays,
                             const tft_operand *operands) {
    int count = op_infos[op].arity;
    for (int i = 0; i < count; i++)
        if (arrays >> i & 1 && !operands[i].array)
            return FAIL(TFT_ERR_ARGUMENT, "%s: operand %d is null", op_infos[op].name, i + 1);
    return tft_apply(out, op, count, operands);
}

#define CALL(op, arrays, ...) call_named(out, op, arrays, (tft_operand[]){__VA_ARGS__})
#define ARRAY array_operand
#define SCALAR scalar_operand

/* clang-format off */
#define DEFINE_UNARY(op, name) \
    tft_status tft_##name(tft_array *out, tft_array a) { return CALL(op, 1, ARRAY(a)); }

#define DEFINE_BINARY(op, name) \
    tft_status tft_##name(tft_array *out, tft_array a, tft_array b) { \
        return CALL(op, 3, ARRAY(a), ARRAY(b)); } \
    tft_status tft_##name##_scalar(tft_array *out, tft_array a, tft_scalar b) { \
        return CALL(op, 1, ARRAY(a), SCALAR(b)); } \
    tft_status tft_scalar_##name(tft_array *out, tft_scalar a, tft_array b) { \
        return CALL(op, 2, SCALAR(a), ARRAY(b)); }

#define DEFINE_TERNARY(op, name) \
    tft_status tft_##name(tft_array *out, tft_array a, tft_array b, tft_array c) { \
        return CALL(op, 7, ARRAY(a), ARRAY(b), ARRAY(c)); }

#define DEFINE_SCALED2(op, name) \
    tft_status tft_##name(tft_array *out, tft_array a, tft_array b, tft_scalar factor) { \
        return CALL(op, 3, ARRAY(a), ARRAY(b), SCALAR(factor)); }

#define DEFINE_SCALED3(op, name) \
    tft_status tft_##name(tft_array *out, tft_array a, tft_array b, tft_array c, \
                          tft_scalar factor) { \
        return CALL(op, 7, ARRAY(a), ARRAY(b), ARRAY(c), SCALAR(factor)); }
/* clang-format on */

#define DEFINE(NAME, name, form, ...) DEFINE_##form(TFT_OP_##NAME, name)

OP_TABLE(DEFINE)
