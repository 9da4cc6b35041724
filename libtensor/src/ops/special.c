/* Special functions that are programs of other operations, and so run on every device. */
#include <math.h>

#include "core/default_dtype.h"
#include "core/handle.h"
#include "fusion/acquire.h"
#include "fusion/expression.h"
#include "ops/sorting.h"
#include "program/lowering.h"
#include "runtime/status.h"

/* In a formula, the program is `p` and its operands are `x` and `y`. */
#define OP(name, ...) program_apply(p, TFT_OP_##name, (const int[]){__VA_ARGS__})
#define NUMBER(value) program_number(p, value, value_dtype(p, x))

typedef int (*formula)(program *p, int x, int y);

static int ndtr(program *p, int x, int y) {
    (void)y;
    return OP(MUL, OP(ERFC, OP(MUL, x, NUMBER(-M_SQRT1_2))), NUMBER(0.5));
}

/* The odds are near 1 in the middle, where their logarithm would cancel. */
static int logit(program *p, int x, int y) {
    (void)y;
    int rest = OP(SUB, NUMBER(1), x), lead = OP(SUB, OP(ADD, x, x), NUMBER(1));
    int is_small = OP(LT, x, NUMBER(0.25)), ratio = OP(DIV, OP(WHERE, is_small, x, lead), rest);
    return OP(WHERE, is_small, OP(LOG, ratio), OP(LOG1P, ratio));
}

static int xlogy(program *p, int x, int y) {
    int vanishes = OP(LOGICAL_AND, OP(EQ, x, NUMBER(0)), OP(EQ, y, y));
    return OP(WHERE, vanishes, NUMBER(0), OP(MUL, x, OP(LOG, y)));
}

/* Four terms of the inverse's Taylor series at a root, which multiply its right digits by four. */
static int refine_root(program *p, int x, int root) {
    int square = OP(MUL, root, root);
    int shortfall = OP(WHERE, OP(LT, x, NUMBER(0.5)), OP(SUB, x, OP(ERF, root)),
                       OP(SUB, OP(ERFC, root), OP(SUB, NUMBER(1), x)));
    int step = OP(MUL, shortfall, OP(MUL, OP(EXP, square), NUMBER(1 / M_2_SQRTPI)));
    int third = OP(ADD, OP(MUL, square, NUMBER(4.0 / 3)), NUMBER(1.0 / 3));
    int curve = OP(MUL, OP(MUL, step, step), OP(ADD, root, OP(MUL, step, third)));
    return OP(ADD, root, OP(ADD, step, curve));
}

/* It starts from Winitzki's approximation, which has nearly three digits. */
static int erfinv(program *p, int x, int y) {
    const double tuning = 0.147;
    int size = OP(ABS, x), logarithm = OP(LOG1P, OP(NEG, OP(MUL, x, y)));
    int middle = OP(ADD, OP(MUL, logarithm, NUMBER(0.5)), NUMBER(M_2_PI / tuning));
    int excess = OP(MUL, logarithm, NUMBER(-1 / tuning));
    int outer = OP(SQRT, OP(ADD, OP(MUL, middle, middle), excess));
    int root = refine_root(p, size, OP(SQRT, OP(DIV, excess, OP(ADD, outer, middle))));
    if (value_dtype(p, x) == TFT_F64) root = refine_root(p, size, root);
    return OP(COPYSIGN, OP(WHERE, OP(EQ, size, NUMBER(1)), NUMBER(INFINITY), root), x);
}

/* A formula of one operand gets it twice. */
static tft_status evaluate(tft_array *out, formula f, const view *a, const view *b, bool is_wide) {
    view made;
    expression e;
    device *d;
    tft_dtype dtype = TFT_F32;
    int x, y;
    REQUIRE(out);
    REQUIRE(a);
    REQUIRE(b);
    TRY(check_ordered(a));
    TRY(check_ordered(b));
    if (!dtypes_clash(a->dtype, b->dtype)) TRY(dtype_promote(&dtype, a->dtype, b->dtype));
    dtype = dtype_fractional(dtype);
    shape s = a->shape;
    TRY(shape_broadcast(&s, &b->shape));
    TRY(shape_check(&s));
    TRY(common_device(&d, VIEWS(a, b)));
    if (f == erfinv) TRY(acquire(a, READ)); /* it leaves no room for a pending operand's program */
    tft_dtype working = is_wide ? dtype_widest_on(dtype, d) : dtype_working(dtype);
    expression_begin(&e, &s, d);
    program *p = &e.program;
    tft_status status = expression_operand(&e, a, &x);
    y = x;
    if (status == TFT_OK && b != a) status = expression_operand(&e, b, &y);
    if (status == TFT_OK) {
        int value = f(p, program_cast(p, x, working), program_cast(p, y, working));
        status = expression_result(&made, &e, program_cast(p, value, dtype),
                                   a == b ? view_order(a) : ROW_MAJOR);
    }
    expression_end(&e);
    TRY(status);
    return handle_publish(out, &made);
}

tft_status tft_erfinv(tft_array *out, tft_array a) {
    return named("erfinv", evaluate(out, erfinv, a, a, false));
}

/* In the tail, the rounding of the argument is magnified by its square. */
tft_status tft_ndtr(tft_array *out, tft_array a) {
    return named("ndtr", evaluate(out, ndtr, a, a, true));
}

tft_status tft_logit(tft_array *out, tft_array a) {
    return named("logit", evaluate(out, logit, a, a, false));
}

tft_status tft_xlogy(tft_array *out, tft_array a, tft_array b) {
    return named("xlogy", evaluate(out, xlogy, a, b, false));
}
