/* Scopes, and the other helpers for callers in C. */
#include <math.h>
#include <string.h>

#include "check.h"

static int64_t live_arrays(void) {
    tft_memory_stats stats;
    MUST(tft_get_memory_stats(&stats));
    return stats.live_arrays;
}

static tft_array counted(tft_scope *s, tft_dim_t count, tft_dtype dtype) {
    return TFT_NEW(s, tft_arange, tft_int(0), tft_int(count), tft_int(1), dtype, TFT_CPU);
}

static void test_a_scope_holds_any_number_of_handles(void) {
    tft_scope s = {0};
    tft_array x = counted(&s, 4, TFT_I32), total = NULL;
    for (int i = 0; i < 500; i++) x = TFT_NEW(&s, tft_add_scalar, x, tft_int(1));
    x = TFT_NEW(&s, tft_dot, TFT_NEW(&s, tft_neg, x), counted(&s, 4, TFT_I32));
    EXPECT(TFT_OK, tft_scope_return(&total, &s, x));
    double value = 0;
    EXPECT(TFT_OK, tft_get_double(&value, total));
    CHECK(value == -(501 + 2 * 502 + 3 * 503) && live_arrays() == 1, "%g", value);
    tft_release(total);
}

static void test_a_scope_keeps_the_first_failure(void) {
    tft_scope s = {0};
    tft_array x = counted(&s, 4, TFT_F32), out = NULL, other;
    int evaluated = 0;
    tft_array failed = TFT_NEW(&s, tft_neg, TFT_NEW(&s, tft_reshape, x, DIMS(3)));
    CHECK(!failed && s.status == TFT_ERR_SHAPE, "status %d", s.status);
    CHECK(!TFT_NEW(&s, tft_neg, (evaluated++, x)), "a later step gave a result");
    EXPECT(TFT_ERR_SHAPE, TFT_DO(&s, (evaluated++, tft_eval(x))));
    MUST(tft_retain(&other, x));
    CHECK(!tft_scope_keep(&s, other) && evaluated == 0, "later steps ran");
    EXPECT(TFT_ERR_ARGUMENT, tft_eval(NULL));
    EXPECT(TFT_ERR_SHAPE, tft_scope_return(&out, &s, x));
    CHECK(!strncmp(tft_last_error(), "reshape: ", 9), "%s", tft_last_error());
    CHECK(!out && live_arrays() == 0, "handles are left");
    CHECK(counted(&s, 1, TFT_F32), "it cannot be used again");
    EXPECT(TFT_OK, tft_scope_end(&s));
}

static void expect_text(tft_array a, size_t capacity, const char *expected) {
    char text[200];
    MUST(tft_format(text, capacity, a, 3));
    CHECK(!strcmp(text, expected), "got\n%s\nand not\n%s", text, expected);
}

static void test_text_and_slices(void) {
    tft_scope s = {0};
    const double values[] = {1.0 / 3, -NAN, 1e10, -INFINITY};
    tft_array x = TFT_NEW(&s, tft_reshape, counted(&s, 12, TFT_I8), DIMS(2, 2, 3));
    expect_text(TFT_NEW(&s, tft_slice, x, -1, INT64_MAX, INT64_MIN, -2), 200,
                "[[[ 2,  0],\n  [ 5,  3]],\n\n [[ 8,  6],\n  [11,  9]]]");
    expect_text(x, 10, "[[[ 0,...");
    expect_text(TFT_NEW(&s, tft_slice, x, 1, 1, 1, 1), 4, "[]");
    expect_text(counted(&s, 1001, TFT_U16), 200, "[   0,    1,    2, ...,  998,  999, 1000]");
    expect_text(TFT_NEW(&s, tft_any, x, -1, NULL, false), 200, "true");
    expect_text(TFT_NEW(&s, tft_create_array, values, DIMS(4), TFT_F64), 200,
                "[0.333,   nan, 1e+10,  -inf]");
    tft_array z = TFT_NEW(&s, tft_full, 0, NULL, tft_complex(1.5, -2), TFT_C64, TFT_CPU);
    expect_text(z, 200, "1.5-2i");
    EXPECT(TFT_ERR_TYPE, tft_get_double(&(double){0}, z));
    EXPECT(TFT_ERR_ARGUMENT, tft_format((char[3]){0}, 3, z, 3));
    EXPECT(TFT_OK, tft_scope_end(&s));
}

static void test_a_key_of_arrays_needs_no_indexers(void) {
    tft_scope s = {0};
    tft_array x = counted(&s, 5, TFT_I32), at = counted(&s, 2, TFT_I64);
    tft_array mask = TFT_NEW(&s, tft_gt_scalar, x, tft_int(2));
    TFT_DO(&s, tft_scatter(x, 1, NULL, &mask, at));
    TFT_DO(&s, tft_scatter_add(x, 1, NULL, &at, TFT_NEW(&s, tft_gather, x, 1, NULL, &mask)));
    expect_text(x, 200, "[0, 2, 2, 0, 1]");
    EXPECT(TFT_ERR_ARGUMENT, tft_scatter(x, 1, NULL, (tft_array[]){NULL}, x));
    EXPECT(TFT_OK, tft_scope_end(&s));
}

int main(void) {
    test_a_scope_holds_any_number_of_handles();
    test_a_scope_keeps_the_first_failure();
    test_text_and_slices();
    test_a_key_of_arrays_needs_no_indexers();
    return finish("scopes");
}
