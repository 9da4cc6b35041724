/* A file that is changed blindly seldom has other shapes that still fit together. These do. */
#include "command/fields.h"
#include "graphs.h"

typedef struct {
    unpacked *unpacked;
    view *views[MOST_OPERANDS];
    int count, word_count;
    uint64_t words[MAX_PARAMETER_WORDS];
} variation;

/* Without gaps, but axes that repeated an element still do. */
static bool lay_out(view *v, const shape *s, axis_order order) {
    shape distinct = *s;
    view old = *v;
    if (shape_check(s) != TFT_OK) return false;
    for (int axis = 0; axis < s->ndims; axis++)
        if (old.strides[axis] == 0) distinct.dims[axis] = 1;
    view_dense(v, &distinct, old.dtype, order);
    for (int axis = 0; axis < s->ndims; axis++)
        if (old.strides[axis] == 0) v->strides[axis] = 0;
    v->shape = *s;
    return true;
}

static uint64_t resized(uint64_t size, uint64_t old, uint64_t new, bool with_multiples) {
    if (size == old) return new;
    return with_multiples && old > 1 && size % old == 0 ? size / old * new : size;
}

/* Wherever a size occurs, and maybe as a factor too. */
static bool resize(variation *x, uint64_t old) {
    uint64_t new = other_number(old);
    bool with_multiples = below(2);
    for (int i = 0; i < x->word_count; i++)
        if (below(8) > 0) x->words[i] = resized(x->words[i], old, new, with_multiples);
    for (int k = 0; k < x->count; k++) {
        shape s = x->views[k]->shape;
        for (int axis = 0; axis < s.ndims; axis++)
            s.dims[axis] = (tft_dim_t)resized((uint64_t)s.dims[axis], old, new, with_multiples);
        if (!lay_out(x->views[k], &s, view_order(x->views[k]))) return false;
    }
    return true;
}

static bool retype(variation *x, tft_dtype old) {
    tft_dtype new = (tft_dtype)below(TFT_BF16 + 1);
    program *p = &x->unpacked->program;
    for (int k = 0; k < x->count; k++)
        if (x->views[k]->dtype == old && below(8) > 0) x->views[k]->dtype = new;
    for (int i = 0; x->unpacked->command.program && i < p->length; i++)
        if (p->code[i].dtype == old) p->code[i].dtype = (uint8_t)new;
    return true;
}

static bool change_axis(variation *x, view *v, int axis) {
    shape s = v->shape;
    axis_order order = view_order(v), swapped = order;
    tft_dim_t strides[TFT_MAX_RANK];
    int64_t span;
    switch (below(7)) {
    case 0:
        s.dims[axis] = (tft_dim_t)other_number((uint64_t)s.dims[axis]);
        return lay_out(v, &s, order);
    case 1:
        swapped.axes[axis] = order.axes[s.ndims - 1];
        swapped.axes[s.ndims - 1] = order.axes[axis];
        return lay_out(v, &s, swapped);
    case 2:
        memcpy(strides, v->strides, sizeof strides);
        strides[axis] = (tft_dim_t)other_number((uint64_t)strides[axis]);
        return view_set_strides(v, strides, &span) == TFT_OK && strides[axis] <= MOST_STRIDE &&
               strides[axis] >= -MOST_STRIDE;
    case 3:
        for (int k = 0; k < x->count; k++)
            for (int i = 0; i < x->views[k]->shape.ndims; i++)
                if (x->views[k]->shape.dims[i] == s.dims[axis] && below(4) > 0)
                    x->views[k]->strides[i] = 0;
        return resize(x, (uint64_t)s.dims[axis]);
    default: return resize(x, (uint64_t)s.dims[axis]);
    }
}

static bool change(variation *x) {
    const command *c = &x->unpacked->command;
    view *v = x->views[below(x->count)];
    int64_t word = below(min64(x->word_count + 2, MAX_PARAMETER_WORDS));
    switch (below(12)) {
    case 0: return retype(x, v->dtype);
    case 1: x->unpacked->listed[below(c->outputs.count + c->inputs.count)] = NULL; return true;
    case 2:
    case 3:
    case 4:
        x->words[word] = other_number(x->words[word]);
        x->word_count = (int)max64(x->word_count, word + 1);
        return true;
    default: return v->shape.ndims == 0 || change_axis(x, v, (int)below(v->shape.ndims));
    }
}

bool vary(unpacked *u, void *parameters) {
    variation x = {u};
    command *c = &u->command;
    for (int k = 0; k < view_count(c); k++)
        if (view_at(u, k)) x.views[x.count++] = view_at(u, k);
    x.word_count = parameters_to_words(x.words, c->kind, c->parameters);
    memset(x.words + x.word_count, 0, sizeof x.words - (size_t)x.word_count * WORD);
    for (int64_t changes = 1 + below(3); changes > 0; changes--)
        if (!change(&x)) return false;
    if (c->program)
        u->program.shape = (u->program.input_count ? u->program.inputs : u->views)->shape;
    c->parameters = parameters;
    return parameters_from_words(parameters, c->kind, x.words, x.word_count);
}
