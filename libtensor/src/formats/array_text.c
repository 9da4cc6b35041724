/* An array as nested rows of text, in aligned columns. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/scalar.h"
#include "fusion/acquire.h"
#include "ops/copy.h"
#include "runtime/status.h"
#include "runtime/text.h"

enum { MOST_IN_FULL = 1000, EDGE = 3, MOST_DIGITS = 17 };

typedef struct {
    view a;
    int digits;
    bool is_elided;
    int width;       /* of the widest element */
    text_buffer out; /* without data while that is being found */
} printer;

static double without_sign_of_nan(double value) { return isnan(value) ? NAN : value; }

static void print_element(printer *p, const char *element) {
    char text[64];
    tft_scalar value = scalar_from_element(element, p->a.dtype);
    double real = without_sign_of_nan(scalar_real(&value));
    switch (value.kind) {
    case TFT_SCALAR_BOOL: strcpy(text, value.as.b ? "true" : "false"); break;
    case TFT_SCALAR_INT: snprintf(text, sizeof text, "%" PRId64, value.as.i); break;
    case TFT_SCALAR_UINT: snprintf(text, sizeof text, "%" PRIu64, value.as.u); break;
    case TFT_SCALAR_FLOAT: snprintf(text, sizeof text, "%.*g", p->digits, real); break;
    default:
        snprintf(text, sizeof text, "%.*g%+.*gi", p->digits, real, p->digits,
                 without_sign_of_nan(value.as.c[1]));
    }
    p->width = (int)max64(p->width, (int64_t)strlen(text));
    if (p->out.data) text_append(&p->out, "%*s", p->width, text);
}

/* Blocks of rows have an empty line between them. */
static void print_separator(printer *p, int axis) {
    int inner = p->a.shape.ndims - axis - 1;
    if (p->out.data)
        text_append(&p->out, ",%.*s%*s", (int)min64(inner, 2), "\n\n", inner ? axis + 1 : 1, "");
}

static void print_word(printer *p, const char *word) {
    if (p->out.data) text_append(&p->out, "%s", word);
}

static void print_axis(printer *p, const char *start, int axis) {
    if (axis == p->a.shape.ndims) {
        print_element(p, start);
        return;
    }
    tft_dim_t length = p->a.shape.dims[axis];
    print_word(p, "[");
    for (tft_dim_t i = 0; i < length; i++) {
        if (i > 0) print_separator(p, axis);
        if (p->is_elided && i == EDGE && length > 2 * EDGE) {
            print_word(p, "...");
            print_separator(p, axis);
            i = length - EDGE;
        }
        print_axis(p, start + i * p->a.strides[axis] * dtype_width(p->a.dtype), axis + 1);
    }
    print_word(p, "]");
}

static tft_status format(char *out, size_t capacity, const view *a, int digits) {
    REQUIRE(out);
    REQUIRE(a);
    if (capacity < sizeof "...")
        return FAIL(TFT_ERR_ARGUMENT, "a capacity of %zu bytes is too small", capacity);
    if (digits < 1 || digits > MOST_DIGITS)
        return FAIL(TFT_ERR_ARGUMENT, "%d digits are not from 1 to %d", digits, MOST_DIGITS);
    if (view_size(a) == 0) {
        strcpy(out, "[]");
        return TFT_OK;
    }
    printer p = {.digits = digits, .is_elided = view_size(a) > MOST_IN_FULL};
    TRY(view_on(&p.a, a, NULL));
    TRY(view_keep_if(&p.a, acquire(&p.a, READ)));
    print_axis(&p, view_data(&p.a), 0);
    p.out = (text_buffer){out, capacity, 0};
    print_axis(&p, view_data(&p.a), 0);
    storage_release(p.a.storage);
    return TFT_OK;
}

tft_status tft_format(char *out, size_t capacity, tft_array a, int digits) {
    return named("format", format(out, capacity, a, digits));
}
