/* The hottest calls as built-in functions of Python, which read their arguments and make their
 * results themselves, since ctypes takes several times as long as a small operation.
 *
 * They serve only the usual operands of calls that succeed and record no gradient. A method hands
 * any other call to its general form, which is written in Python, and a function gives None. A
 * failure changes nothing, so the general form may repeat the call to raise its error. */
#include <string.h>

#include "binding/objects.h"
#include "binding/requests.h"
#include "core/handle.h"
#include "core/op_table.h"
#include "core/overlap.h"
#include "core/scalar.h"
#include "ops/indexing.h"
#include "runtime/base.h"

typedef void *builtin_function(void *self, void *const *arguments, intptr_t count);

#define BUILTIN(name) static void *name(void *self, void *const *arguments, intptr_t count)

typedef enum { FORWARD, REFLECTED, IN_PLACE, FORM_COUNT } operator_form;

static struct {
    void *operators[OP_COUNT][FORM_COUNT];
    void *get_item, *set_item, *matmul_operator, *truth, *as_index;
} general;

/* A call with any more arguments is wrong, and it is enough that the general form says so. */
static void *hand_over(void *function, void *self, void *const *arguments, intptr_t count) {
    void *given[3] = {NULL};
    for (int i = 0; i < count && i < COUNT_OF(given); i++) given[i] = arguments[i];
    return python.call(function, self, given[0], given[1], given[2], NULL);
}

static void *declined(void) { return with_reference(objects.none); }

/* ---- Element-wise operations ---- */

/* `other` is the last operand, or the first if `is_reflected`. NULL if it is declined. */
static tft_array apply_to_plain(tft_op op, void *tensor, void *other, bool is_reflected) {
    tft_operand operands[2];
    tft_array out = NULL, a = plain_array(tensor);
    if (!a || !plain_operand(&operands[!is_reflected], other, a)) return NULL;
    operands[is_reflected].array = a;
    absence left =
        leave_unless(is_brief(a) && is_brief(operands[!is_reflected].array), tensor, other);
    tft_apply(&out, op, op_infos[op].arity, operands);
    come_back(left);
    return out;
}

static bool update_plain(tft_op op, void *tensor, void *other) {
    tft_operand operands[2];
    tft_array a = operands[0].array = plain_array(tensor);
    if (!a || !plain_operand(&operands[1], other, a)) return false;
    absence left = leave_unless(false, tensor, other); /* a write may wait for readers */
    tft_status status = tft_apply_into(a, op, 2, operands);
    come_back(left);
    return status == TFT_OK;
}

NEVER_INLINE static void *operate(void *self, void *const *arguments, intptr_t count, tft_op op,
                                  operator_form form) {
    if (count == 1 && form == IN_PLACE) {
        if (update_plain(op, self, arguments[0])) return with_reference(self);
    } else if (count == 1) {
        tft_array out = apply_to_plain(op, self, arguments[0], form == REFLECTED);
        if (out) return new_result(out, self);
    }
    return hand_over(general.operators[op][form], self, arguments, count);
}

/* A method is told nothing of itself, so each form of each operator needs a function. */
/* clang-format off */
#define OPERATORS(X) \
    X(ADD) X(SUB) X(MUL) X(DIV) X(FLOOR_DIVIDE) X(REMAINDER) X(POW) \
    X(EQ) X(NE) X(LT) X(LE) X(GT) X(GE) \
    X(BITWISE_AND) X(BITWISE_OR) X(BITWISE_XOR) X(BITWISE_LEFT_SHIFT) X(BITWISE_RIGHT_SHIFT)
#define DEFINE_FORM(OP, FORM) \
    BUILTIN(OP##_##FORM) { return operate(self, arguments, count, TFT_OP_##OP, FORM); }
#define DEFINE_FORMS(OP) DEFINE_FORM(OP, FORWARD) DEFINE_FORM(OP, REFLECTED) DEFINE_FORM(OP, IN_PLACE)
#define LIST_FORMS(OP) [TFT_OP_##OP] = {OP##_FORWARD, OP##_REFLECTED, OP##_IN_PLACE},

OPERATORS(DEFINE_FORMS)
static builtin_function *const operators[OP_COUNT][FORM_COUNT] = {OPERATORS(LIST_FORMS)};
/* clang-format on */

static void *apply_by_number(void *const *arguments, intptr_t count, bool is_for_numpy) {
    int overflow;
    if (count < 2 || type_of(arguments[0]) != objects.int_type) return declined();
    long long op = python.as_integer(arguments[0], &overflow);
    if (op < 0 || op >= OP_COUNT || count > 3 || op_infos[op].arity != count - 1) return declined();
    void *first = arguments[1], *last = arguments[count - 1];
    bool is_reflected = !is_tensor(first);
    void *tensor = is_reflected ? last : first, *other = is_reflected ? first : last;
    if (is_for_numpy) {
        const view *a = plain_array(tensor), *b = plain_array(other);
        if (!a || (a->dtype != TFT_F32 && a->dtype != TFT_F64) || (b && b->dtype != a->dtype))
            return declined();
    }
    tft_array out = apply_to_plain((tft_op)op, tensor, other, is_reflected);
    return out ? new_result(out, tensor) : declined();
}

/* apply(op, x) and apply(op, x, y). The second takes only tensors of one dtype, float32 or float64,
 * for which NumPy promotes as libtensor does. */
BUILTIN(apply) { return (void)self, apply_by_number(arguments, count, false); }
BUILTIN(apply_to_floats) { return (void)self, apply_by_number(arguments, count, true); }

/* ---- Reductions and products ---- */

/* reduce(x, request) */
BUILTIN(reduce) {
    (void)self;
    tft_array out = NULL, a = count == 2 ? plain_array(arguments[0]) : NULL;
    const reduction_request *request = a ? python.bytes_of(arguments[1]) : NULL;
    if (!request) return a ? NULL : declined();
    absence left = leave_unless(is_brief(a), arguments[0], objects.none);
    request->function(&out, a, request->naxes, request->axes, request->keepdims);
    come_back(left);
    return out ? new_result(out, arguments[0]) : declined();
}

static tft_array multiply_plain(tft_status function(tft_array *, tft_array, tft_array), void *x,
                                void *y) {
    tft_array out = NULL, a = plain_array(x), b = plain_array(y);
    if (!a || !b || a->dtype != b->dtype) return NULL;
    absence left = leave_unless(is_brief(a) && is_brief(b), x, y);
    function(&out, a, b);
    come_back(left);
    return out;
}

BUILTIN(matmul_operator) {
    tft_array out = count == 1 ? multiply_plain(tft_matmul, self, arguments[0]) : NULL;
    return out ? new_result(out, self) : hand_over(general.matmul_operator, self, arguments, count);
}

/* dot(x, y), for one dtype. */
BUILTIN(dot) {
    (void)self;
    tft_array out = count == 2 ? multiply_plain(tft_dot, arguments[0], arguments[1]) : NULL;
    return out ? new_result(out, arguments[0]) : declined();
}

/* ---- Single elements ---- */

static bool read_element(tft_scalar *out, void *tensor) {
    tft_array a = plain_array(tensor);
    if (!a) return false;
    absence left = leave_unless(is_brief(a), tensor, objects.none);
    tft_status status = tft_get_item(out, a);
    come_back(left);
    return status == TFT_OK;
}

static bool read_position(int64_t *out, void *tensor) {
    const view *a = plain_array(tensor);
    tft_scalar number;
    if (!a || a->shape.ndims > 0 || kind_of(a->dtype) != KIND_INTEGER) return false;
    if (!read_element(&number, tensor) || !scalar_fits(&number, TFT_I64)) return false;
    *out = number.as.i;
    return true;
}

BUILTIN(truth) {
    tft_scalar number;
    return count == 0 && read_element(&number, self)
               ? python.new_bool(!scalar_equals(&number, 0))
               : hand_over(general.truth, self, arguments, count);
}

BUILTIN(as_index) {
    int64_t position;
    return count == 0 && read_position(&position, self)
               ? python.new_integer(position)
               : hand_over(general.as_index, self, arguments, count);
}

/* ---- Indexing ---- */

static bool read_indexer(tft_indexer *out, void *item) {
    void *type = type_of(item);
    int overflow = 0;
    *out = (tft_indexer){TFT_INDEX_AT};
    if (type == objects.slice_type) {
        intptr_t start, stop, step;
        if (python.unpack_slice(item, &start, &stop, &step) < 0) return python.clear_error(), false;
        *out = (tft_indexer){TFT_INDEX_SLICE, start, stop, step};
    } else if (type == objects.int_type) {
        out->start = python.as_integer(item, &overflow);
    } else if (item == objects.none || item == objects.ellipsis) {
        out->kind = item == objects.none ? TFT_INDEX_NEW_AXIS : TFT_INDEX_ELLIPSIS;
    } else if (python.is_subtype(type, objects.numpy_integer)) {
        out->start = python.as_integer(item, &overflow);
        if (python.current_error()) return python.clear_error(), false;
    } else {
        return read_position(&out->start, item);
    }
    return !overflow;
}

/* The view that a key without arrays selects. Reading the key may run any Python code, so the
 * tensor's array is only fetched afterwards. */
static bool select_plain(resolved_key *out, void *tensor, void *key) {
    tft_indexer indexers[2 * TFT_MAX_RANK];
    bool is_tuple = type_of(key) == objects.tuple_type;
    intptr_t count = is_tuple ? python.tuple_size(key) : 1;
    if (count > COUNT_OF(indexers) || *slot_at(tensor, tensors.node_at) != objects.none)
        return false;
    for (int i = 0; i < count; i++)
        if (!read_indexer(&indexers[i], is_tuple ? python.tuple_item(key, i) : key)) return false;
    const view *a = plain_array(tensor);
    return a && key_resolve(out, a, &(index_key){(int)count, indexers, NULL}) == TFT_OK;
}

static tft_array gather_plain(void *tensor, void *key) {
    tft_array out = NULL, a = plain_array(tensor), indices = plain_array(key);
    if (!a || !indices || indices->shape.ndims == 0) return NULL;
    absence left = leave_unless(false, tensor, key);
    tft_gather(&out, a, 1, &(tft_indexer){0}, &indices);
    come_back(left);
    return out;
}

BUILTIN(get_item) {
    resolved_key selected;
    tft_array out;
    if (count == 1 && select_plain(&selected, self, arguments[0]) &&
        handle_share(&out, &selected.kept) == TFT_OK)
        return new_view(out, self);
    if (count == 1 && (out = gather_plain(self, arguments[0]))) return new_result(out, self);
    return hand_over(general.get_item, self, arguments, count);
}

static bool write_plain(void *tensor, void *key, void *value) {
    resolved_key selected;
    tft_operand source;
    view *target = &selected.kept;
    if (!select_plain(&selected, tensor, key) || !plain_operand(&source, value, target))
        return false;
    /* `t[key] += x` ends by assigning a view to itself, which it has just written. */
    if (source.array && view_equal(source.array, target))
        return !target->read_only && !view_overlaps_itself(target);
    absence left = leave_unless(false, tensor, value);
    tft_status status =
        source.array ? tft_assign(target, source.array) : tft_fill(target, source.scalar);
    come_back(left);
    return status == TFT_OK;
}

BUILTIN(set_item) {
    return count == 2 && write_plain(self, arguments[0], arguments[1])
               ? with_reference(objects.none)
               : hand_over(general.set_item, self, arguments, count);
}

BUILTIN(release) {
    (void)arguments, (void)count;
    tft_release(*array_in_handle(self));
    return with_reference(objects.none);
}

/* ---- What the package asks for. Each takes the general form, of which it keeps no reference. */

PRIVATE(builtin_function *tft_private_operator(tft_op op, operator_form form, void *general_form)) {
    general.operators[op][form] = general_form;
    return operators[op][form];
}

PRIVATE(builtin_function *tft_private_builtin(const char *name, void *general_form)) {
    static const struct {
        const char *name;
        builtin_function *function;
        void **general_form;
    } builtins[] = {
        {"apply", apply},
        {"apply_to_floats", apply_to_floats},
        {"dot", dot},
        {"reduce", reduce},
        {"__del__", release},
        {"__bool__", truth, &general.truth},
        {"__getitem__", get_item, &general.get_item},
        {"__index__", as_index, &general.as_index},
        {"__matmul__", matmul_operator, &general.matmul_operator},
        {"__setitem__", set_item, &general.set_item},
    };
    for (int i = 0; i < COUNT_OF(builtins); i++) {
        if (strcmp(builtins[i].name, name) != 0) continue;
        if (builtins[i].general_form) *builtins[i].general_form = general_form;
        return builtins[i].function;
    }
    return NULL;
}
