#include "ops/einsum_equation.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/status.h"

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

enum { FIRST_LETTER = TFT_MAX_RANK, NO_ELLIPSIS = -1 };

/* One operand's part of the text, or the result's. */
typedef struct {
    int count;    /* of letters, which may be more than are kept */
    int ellipsis; /* how many of them come before it */
    int8_t labels[TFT_MAX_RANK];
} subscripts;

static bool is_arrow(const char *text) { return text[0] == '-' && text[1] == '>'; }

/* Stops at a comma, an arrow or the end. */
static tft_status read_subscripts(subscripts *out, const char **text) {
    *out = (subscripts){.ellipsis = NO_ELLIPSIS};
    for (; **text && **text != ',' && !is_arrow(*text); ++*text) {
        const char *letter = strchr(letters, **text);
        if (letter) {
            if (out->count < TFT_MAX_RANK)
                out->labels[out->count] = (int8_t)(FIRST_LETTER + (letter - letters));
            out->count += out->count < INT32_MAX;
        } else if (strncmp(*text, "...", 3) == 0) {
            if (out->ellipsis != NO_ELLIPSIS)
                return FAIL(TFT_ERR_ARGUMENT, "one term of the equation has two ellipses");
            out->ellipsis = out->count;
            *text += 2;
        } else if (**text != ' ') {
            return FAIL(TFT_ERR_ARGUMENT, "the equation has '%c' where a letter or '...' must be",
                        **text > ' ' && **text <= '~' ? **text : '?');
        }
    }
    return TFT_OK;
}

static axis_labels spell_out(const subscripts *s, int ellipsis_axes) {
    axis_labels out = {0};
    for (int i = 0; i <= s->count; i++) {
        for (int left = ellipsis_axes; i == s->ellipsis && left > 0; left--)
            out.at[out.count++] = (int8_t)(FIRST_LETTER - left);
        if (i < s->count) out.at[out.count++] = s->labels[i];
    }
    return out;
}

static tft_status note_sizes(equation *e, int operand, const shape *s) {
    const axis_labels *labels = &e->operands[operand];
    for (int axis = 0; axis < s->ndims; axis++) {
        int label = labels->at[axis];
        const char *name =
            label < FIRST_LETTER ? "..." : (char[]){letters[label - FIRST_LETTER], 0};
        for (int earlier = 0; earlier < axis; earlier++)
            if (labels->at[earlier] == label && s->dims[earlier] != s->dims[axis])
                return FAIL(TFT_ERR_SHAPE,
                            "operand %d of shape %s repeats '%s' on axes of different sizes",
                            operand, SHAPE_TEXT(s), name);
        if (s->dims[axis] == 1) continue;
        if (e->sizes[label] != 1 && e->sizes[label] != s->dims[axis])
            return FAIL(TFT_ERR_SHAPE,
                        "'%s' has size %" PRId64 " in operand %d of shape %s, but %" PRId64
                        " in an earlier one",
                        name, s->dims[axis], operand, SHAPE_TEXT(s), e->sizes[label]);
        e->sizes[label] = s->dims[axis];
    }
    return TFT_OK;
}

static tft_status read_operand(equation *e, const char **text, int operand, const shape *s) {
    subscripts given;
    TRY(read_subscripts(&given, text));
    if (given.ellipsis == NO_ELLIPSIS ? given.count != s->ndims : given.count > s->ndims)
        return FAIL(TFT_ERR_SHAPE, "operand %d has %d labels, but the shape %s", operand,
                    given.count, SHAPE_TEXT(s));
    e->operands[operand] = spell_out(&given, s->ndims - given.count);
    return note_sizes(e, operand, s);
}

static subscripts implied_result(const int *uses) {
    subscripts out = {0};
    for (int label = FIRST_LETTER; label < LABEL_COUNT; label++) {
        if (uses[label] != 1) continue;
        if (out.count < TFT_MAX_RANK) out.labels[out.count] = (int8_t)label;
        out.count++;
    }
    return out;
}

static tft_status read_result(equation *e, const char *text, int count) {
    int uses[LABEL_COUNT] = {0}, ellipsis_axes = 0;
    for (const axis_labels *labels = e->operands; labels < e->operands + count; labels++)
        for (int axis = 0; axis < labels->count; axis++) uses[labels->at[axis]]++;
    subscripts given = implied_result(uses);
    if (is_arrow(text)) {
        text += 2;
        TRY(read_subscripts(&given, &text));
        if (*text) return FAIL(TFT_ERR_ARGUMENT, "the equation has more than one result");
    }
    for (int label = 0; label < FIRST_LETTER && given.ellipsis != NO_ELLIPSIS; label++)
        ellipsis_axes += uses[label] > 0;
    TRY(rank_check(given.count));
    TRY(rank_check(given.count + ellipsis_axes));
    label_set seen = 0;
    for (int i = 0; i < given.count; seen |= label_bit(given.labels[i++])) {
        char letter = letters[given.labels[i] - FIRST_LETTER];
        if (!uses[given.labels[i]])
            return FAIL(TFT_ERR_ARGUMENT, "the result has '%c', which no operand has", letter);
        if (seen & label_bit(given.labels[i]))
            return FAIL(TFT_ERR_ARGUMENT, "the result has '%c' twice", letter);
    }
    e->result = spell_out(&given, ellipsis_axes);
    return TFT_OK;
}

tft_status equation_read(equation *out, const char *text, int count, const tft_array *arrays) {
    int64_t terms = 1;
    for (const char *at = text; *at && !is_arrow(at); at++) terms += *at == ',';
    if (terms != count)
        return FAIL(TFT_ERR_ARGUMENT, "the equation is for %" PRId64 " operands, but there are %d",
                    terms, count);
    for (int label = 0; label < LABEL_COUNT; label++) out->sizes[label] = 1;
    for (int i = 0; i < count; i++) {
        text += i > 0;
        TRY(read_operand(out, &text, i, &arrays[i]->shape));
    }
    return read_result(out, text, count);
}
