/* Products and convolutions as graphs submit them: each method, in each layout, with each kind of
 * epilogue and with a memo, against the plain command and a map after it. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "executor/submit.h"
#include "program/lowering.h"
#include "runtime/allocator.h"

static const axis_order CHANNELS_LAST = {{0, 2, 3, 4, 1}}, TRANSPOSED = {{0, 1, 3, 2}};

static void run_map(const view *target, const program *p) {
    MUST(submit(&(command){COMMAND_MAP, NULL, VIEWS(target), NO_VIEWS, NULL, p}));
}

static view new_view(shape s, tft_dtype dtype, axis_order order) {
    view v;
    MUST(view_allocate(&v, &s, dtype, order));
    memset(view_data(&v), 0xff, view_bytes(&v));
    return v;
}

static view random_view(shape s, tft_dtype dtype, axis_order order) {
    static uint64_t state = 1;
    view wide = new_view(s, TFT_F32, order);
    float *values = (float *)view_data(&wide);
    for (int64_t i = 0, size = view_size(&wide); i < size; i++)
        values[i] = (float)(next_random(&state) >> 40) / (1 << 23) - 1;
    if (dtype == TFT_F32) return wide;
    view v = new_view(s, dtype, order);
    program p;
    program_of_copy(&p, &wide, dtype);
    run_map(&v, &p);
    storage_release(wide.storage);
    return v;
}

static bool is_same(const view *a, const view *b) {
    return !memcmp(view_data(a), view_data(b), view_bytes(a));
}

static double value_at(const view *v, int64_t i) {
    return v->dtype == TFT_F32 ? ((float *)view_data(v))[i] : ((double *)view_data(v))[i];
}

/* Against the largest finite value. What is not finite must be the same. */
static bool is_close(const view *a, const view *b) {
    double largest = 0, error = 0;
    for (int64_t i = 0, size = view_size(a); i < size; i++) {
        double x = value_at(a, i), y = value_at(b, i);
        if (isfinite(x) && isfinite(y)) {
            largest = fmax(largest, fabs(x));
            error = fmax(error, fabs(x - y));
        } else if (x != y && !(isnan(x) && isnan(y))) {
            return false;
        }
    }
    return largest > 0 && error <= largest * (a->dtype == TFT_F32 ? 1e-5 : 1e-13);
}

typedef enum {
    RELU,
    RELU6,
    RESIDUAL,
    RESIDUAL_RELU,
    BIAS_GELU,
    SILU,
    SCALE_TANH,
    CROSSED_RESIDUAL,
    ROUNDED,
    RECIPES
} recipe;

typedef struct {
    view residual, crossed, bias; /* crossed is a residual in another layout */
} extras;

static int load_broadcast(program *p, const view *v) {
    view wide;
    view_broadcast(&wide, v, &p->shape);
    return program_load(p, &wide);
}

static int apply_recipe(program *p, recipe r, int x, const extras *e) {
    tft_dtype dtype = value_dtype(p, x);
    if (r == RESIDUAL || r == RESIDUAL_RELU || r == CROSSED_RESIDUAL)
        x = program_binary(p, TFT_OP_ADD, x,
                           program_load(p, r == CROSSED_RESIDUAL ? &e->crossed : &e->residual));
    if (r == BIAS_GELU || r == SCALE_TANH || r == ROUNDED)
        x = program_binary(p, r == SCALE_TANH ? TFT_OP_MUL : TFT_OP_ADD, x,
                           load_broadcast(p, &e->bias));
    switch (r) {
    case RELU6:
        return program_apply(p, TFT_OP_CLIP,
                             (int[]){x, program_number(p, 0, dtype), program_number(p, 6, dtype)});
    case RESIDUAL: return x;
    case BIAS_GELU: return program_unary(p, TFT_OP_GELU, x);
    case SILU: return program_binary(p, TFT_OP_MUL, x, program_unary(p, TFT_OP_SIGMOID, x));
    case SCALE_TANH: return program_unary(p, TFT_OP_TANH, x);
    case ROUNDED: return program_cast(p, program_cast(p, x, TFT_F32), TFT_BF16);
    default: return program_unary(p, TFT_OP_RELU, x);
    }
}

static void write_program(program *p, recipe r, const view *raw, const extras *e) {
    program_begin(p, &raw->shape);
    program_finish(p, apply_recipe(p, r, program_load(p, raw), e));
}

static void run(command c, view_list outputs, const program *p, int threads) {
    c.outputs = outputs;
    c.program = p;
    MUST(tft_set_num_threads(threads));
    MUST(submit(&c));
}

/* `raw` is what the command gives without an epilogue. */
static void check_recipe(const char *name, command c, recipe r, const view *raw, const extras *e,
                         bool in_place) {
    program p;
    axis_order order = view_order(raw);
    write_program(&p, r, raw, e);
    view expected = new_view(raw->shape, program_dtype(&p), order);
    view first = new_view(raw->shape, raw->dtype, order);
    view second = new_view(raw->shape, expected.dtype, order);
    run_map(&expected, &p);
    write_program(&p, r, &first, e);
    run(c, VIEWS(&first, in_place ? &first : &second), &p, 1 + (int)r % 3);
    CHECK(in_place ? is_same(&first, &expected)
                   : is_same(&second, &expected) && is_same(&first, raw),
          "%s: recipe %d, memo %d, in place %d", name, (int)r, !!c.memo, in_place);
    storage_release(expected.storage);
    storage_release(first.storage);
    storage_release(second.storage);
}

static void check_command(const char *name, command c, shape s, tft_dtype dtype, axis_order order,
                          int channel_axis) {
    shape channels = s;
    for (int axis = 0; axis < s.ndims; axis++)
        if (axis != channel_axis) channels.dims[axis] = 1;
    axis_order backwards = ROW_MAJOR;
    for (int axis = 0; axis < s.ndims; axis++) backwards.axes[axis] = (int8_t)(s.ndims - 1 - axis);
    extras e = {random_view(s, dtype, order), random_view(s, dtype, backwards),
                random_view(channels, dtype, ROW_MAJOR)};
    view raw[] = {new_view(s, dtype, order), new_view(s, dtype, order)};
    command_memo memo = {NULL};
    for (int packs = 0; packs < 2; packs++) {
        c.memo = packs ? &memo : NULL;
        run(c, VIEWS(&raw[packs]), NULL, 2);
        for (recipe r = 0; r < RECIPES; r++) {
            if (r != ROUNDED) check_recipe(name, c, r, &raw[packs], &e, true);
            if (r == ROUNDED || r == RESIDUAL_RELU || r == SILU)
                check_recipe(name, c, r, &raw[packs], &e, false);
        }
    }
    CHECK(is_close(&raw[0], &raw[1]), "%s: the memo changes the result", name);
    buffer_free(memo.packed);
    const view *owned[] = {&e.residual, &e.crossed, &e.bias, raw, raw + 1};
    for (int i = 0; i < COUNT_OF(owned); i++) storage_release(owned[i]->storage);
}

/* ---- Products ---- */

typedef struct {
    tft_dim_t batch, rows, depth, columns;
    tft_dtype a, b;
} product;

static const product PRODUCTS[] = {
    {1, 1, 24, 64, TFT_F32, TFT_F32},     {1, 1, 64, 4, TFT_F32, TFT_F32},
    {1, 1, 70, 300, TFT_F32, TFT_F32},    {1, 1, 1100, 300, TFT_F32, TFT_F32},
    {1, 3, 50, 70, TFT_F32, TFT_F32},     {1, 16, 96, 200, TFT_F32, TFT_F32},
    {1, 17, 1700, 72, TFT_F32, TFT_F32},  {3, 25, 40, 136, TFT_F32, TFT_F32},
    {1, 200, 33, 24, TFT_F32, TFT_F32},   {1, 90, 64, 1, TFT_F32, TFT_F32},
    {20, 3, 4, 3, TFT_F32, TFT_F32},      {1, 5, 8300, 7, TFT_F32, TFT_F32},
    {1, 19, 30, 50, TFT_F64, TFT_F64},    {1, 1, 128, 90, TFT_F32, TFT_BF16},
    {1, 40, 96, 100, TFT_F32, TFT_BF16},  {1, 40, 96, 100, TFT_BF16, TFT_BF16},
    {1, 21, 33, 100, TFT_BF16, TFT_BF16}, {1, 20, 64, 70, TFT_F16, TFT_F16},
    {1, 30, 800, 101, TFT_F32, TFT_BF16}, {1, 79, 800, 250, TFT_BF16, TFT_BF16},
    {1, 31, 400, 150, TFT_F32, TFT_F32},
};

static void test_product(const product *t, bool is_linear) {
    char name[80];
    snprintf(name, sizeof name, "product %d, linear %d", (int)(t - PRODUCTS), is_linear);
    tft_dtype dtype = dtype_working(t->a);
    shape s = {4, {1, t->batch, t->rows, t->columns}};
    view a = random_view((shape){4, {1, t->batch, t->rows, t->depth}}, t->a, ROW_MAJOR);
    view b = random_view((shape){4, {1, 1, t->depth, t->columns}}, t->b,
                         is_linear ? TRANSPOSED : ROW_MAJOR);
    view bias = random_view((shape){1, {t->columns}}, dtype, ROW_MAJOR), addend;
    view_broadcast(&addend, &bias, &s);
    matmul_parameters p = {cell_of(1, dtype), cell_of(is_linear, dtype)};
    command c = {COMMAND_MATMUL, NULL, NO_VIEWS, VIEWS(&a, &b, is_linear ? &addend : NULL), &p};
    check_command(name, c, s, dtype, ROW_MAJOR, 3);
    storage_release(a.storage);
    storage_release(b.storage);
    storage_release(bias.storage);
}

/* ---- Convolutions ---- */

typedef struct {
    tft_dim_t batch, groups, channels, outputs, height, width, size, stride, dilation;
    bool has_infinity, is_double;
} layer;

static const layer LAYERS[] = {
    {1, 1, 3, 16, 21, 26, 3, 2, 1},
    {2, 1, 3, 72, 18, 15, 7, 2, 1},
    {1, 1, 32, 40, 23, 22, 3, 1, 1},
    {1, 1, 32, 40, 23, 22, 3, 1, 1, true},
    {2, 1, 40, 80, 7, 7, 3, 1, 1},
    {1, 1, 48, 64, 7, 6, 3, 1, 1, true},
    {1, 1, 20, 70, 13, 14, 3, 2, 1},
    {1, 1, 8, 24, 12, 11, 3, 1, 2},
    {2, 1, 24, 96, 8, 9, 1, 1, 1},
    {1, 1, 40, 24, 13, 12, 1, 2, 1},
    {1, 48, 1, 1, 15, 17, 3, 1, 1},
    {2, 40, 1, 1, 14, 13, 3, 2, 1, true},
    {1, 20, 1, 1, 9, 30, 5, 1, 1},
    {1, 16, 1, 1, 11, 17, 5, 2, 1},
    {1, 17, 1, 1, 8, 7, 7, 1, 1},
    {9, 1, 30, 20, 1, 1, 1, 1, 1},
    {1, 4, 1, 1, 6, 70, 3, 1, 1},
    {1, 32, 1, 1, 2, 1, 3, 1, 1},
    {1, 3, 4, 6, 9, 10, 3, 1, 1},
    {1, 1, 5, 2, 8, 40, 3, 1, 1},
    {1, 1, 6, 20, 1, 50, 4, 1, 1},
    {1, 1, 8, 12, 9, 9, 3, 1, 1, .is_double = true},
    {1, 18, 1, 1, 9, 9, 3, 1, 1, .is_double = true},
};

static void test_layer(const layer *t, axis_order of_x, axis_order of_y) {
    char name[80];
    snprintf(name, sizeof name, "layer %d, channels last in x %d, in y %d", (int)(t - LAYERS),
             of_x.axes[4] == 1, of_y.axes[4] == 1);
    tft_dtype dtype = t->is_double ? TFT_F64 : TFT_F32;
    tft_window window = {t->size, t->stride, t->size / 2 * t->dilation, t->dilation};
    tft_dim_t outputs = t->groups * t->outputs;
    tft_dim_t gain = 2 * window.padding - (t->size - 1) * t->dilation - 1;
    shape s = {5,
               {t->batch, outputs, 1, (t->height + gain) / t->stride + 1,
                (t->width + gain) / t->stride + 1}};
    view x = random_view((shape){5, {t->batch, t->groups * t->channels, 1, t->height, t->width}},
                         dtype, of_x);
    view w = random_view((shape){6, {t->groups, t->outputs, t->channels, 1, t->size, t->size}},
                         dtype, ROW_MAJOR);
    view bias = random_view((shape){1, {outputs}}, dtype, ROW_MAJOR);
    if (t->has_infinity) ((float *)view_data(&x))[view_size(&x) / 3] = INFINITY;
    conv_parameters p = {{{1, 1, 0, 1}, window, window}};
    command c = {COMMAND_CONV, NULL, NO_VIEWS, VIEWS(&x, &w, t->height % 5 != 3 ? &bias : NULL),
                 &p};
    check_command(name, c, s, dtype, of_y, 1);
    storage_release(x.storage);
    storage_release(w.storage);
    storage_release(bias.storage);
}

int main(void) {
    for (const product *t = PRODUCTS; t < PRODUCTS + COUNT_OF(PRODUCTS); t++) {
        test_product(t, false);
        test_product(t, true);
    }
    for (const layer *t = LAYERS; t < LAYERS + COUNT_OF(LAYERS); t++) {
        test_layer(t, ROW_MAJOR, ROW_MAJOR);
        test_layer(t, ROW_MAJOR, CHANNELS_LAST);
        test_layer(t, CHANNELS_LAST, CHANNELS_LAST);
        test_layer(t, CHANNELS_LAST, ROW_MAJOR);
    }
    return finish("epilogues");
}
