/* The C contract: statuses, untouched outputs, ownership and deferred work. */
#include <string.h>

#include "check.h"

/* Programs that were compiled against a release rely on these. */
#define LAST_FIELD(type, size, field, offset)                                                      \
    _Static_assert(sizeof(type) == size && offsetof(type, field) == offset, #type " has changed")

LAST_FIELD(tft_scalar, 24, as, 8);
LAST_FIELD(tft_scope, 808, message, 408);
LAST_FIELD(tft_memory_stats, 24, cached_bytes, 16);
LAST_FIELD(tft_device_info, 200, has_float64, 192);
LAST_FIELD(tft_indexer, 32, step, 24);
LAST_FIELD(tft_operand, 32, scalar, 8);
LAST_FIELD(tft_profile_array, 72, dims, 8);
LAST_FIELD(tft_profile_event, 72, compiled, 69);
LAST_FIELD(tft_profile_counts, 24, nanoseconds, 16);
LAST_FIELD(tft_recurrent_call, 80, relu, 73);
LAST_FIELD(tft_recurrent_gradients, 64, weight_hr, 56);

static void test_bad_arguments(void) {
    tft_array a, untouched = (tft_array)&a, out = untouched;
    tft_dim_t dims[TFT_MAX_DIMS];
    char bytes[8];
    MUST(tft_ones(&a, DIMS(2, 3), TFT_I8, TFT_CPU));

    EXPECT(TFT_ERR_ARGUMENT, tft_add(&out, a, NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_add(NULL, a, a));
    EXPECT(TFT_ERR_ARGUMENT, tft_scalar_add(&out, tft_int(1), NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_acos(&out, NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_matmul(&out, NULL, a));
    EXPECT(TFT_ERR_ARGUMENT, tft_addmm(&out, NULL, a, a, tft_int(1), tft_int(1)));
    EXPECT(TFT_ERR_ARGUMENT, tft_sum(&out, NULL, -1, NULL, false));
    EXPECT(TFT_ERR_ARGUMENT, tft_sum(&out, a, 1, NULL, false));
    EXPECT(TFT_ERR_ARGUMENT, tft_retain(&out, NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_get_dims(dims, NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_get_ndims(NULL, a));
    EXPECT(TFT_ERR_ARGUMENT, tft_assign(a, NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_fill(NULL, tft_int(0)));
    EXPECT(TFT_ERR_ARGUMENT, tft_eval(NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_index(&out, a, 1, NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_create_array(&out, NULL, DIMS(1), TFT_F32));
    EXPECT(TFT_ERR_ARGUMENT, tft_zeros(&out, 1, NULL, TFT_F32, TFT_CPU));
    EXPECT(TFT_ERR_ARGUMENT, tft_zeros(&out, -1, dims, TFT_F32, TFT_CPU));
    EXPECT(TFT_ERR_ARGUMENT, tft_copy_to_host(bytes, 5, a));
    EXPECT(TFT_ERR_ARGUMENT, tft_apply(&out, (tft_op)999, 1, &(tft_operand){a}));
    EXPECT(TFT_ERR_ARGUMENT, tft_apply(&out, TFT_OP_ADD, 1, &(tft_operand){a}));
    EXPECT(TFT_ERR_ARGUMENT, tft_add_scalar(&out, a, (tft_scalar){(tft_scalar_kind)9}));
    EXPECT(TFT_ERR_ARGUMENT, tft_unlock_data(a));
    EXPECT(TFT_ERR_ARGUMENT, tft_fuse_end());
    EXPECT(TFT_ERR_RANK, tft_zeros(&out, DIMS(1, 1, 1, 1, 1, 1, 1, 1, 1), TFT_F32, TFT_CPU));
    EXPECT(TFT_ERR_SHAPE, tft_zeros(&out, DIMS(-2), TFT_F32, TFT_CPU));
    EXPECT(TFT_ERR_SHAPE, tft_zeros(&out, DIMS(INT64_MAX, INT64_MAX), TFT_F32, TFT_CPU));
    EXPECT(TFT_ERR_SHAPE,
           tft_empty_strided(&out, DIMS(3), (tft_dim_t[]){INT64_MAX}, TFT_F32, TFT_CPU));
    EXPECT(TFT_ERR_SHAPE, tft_matmul(&out, a, a));
    CHECK(strstr(tft_last_error(), "matmul: shapes (2, 3) and (2, 3)"), "%s", tft_last_error());
    EXPECT(TFT_ERR_AXIS, tft_sum(&out, a, 1, &(int){INT32_MIN}, false));
    EXPECT(TFT_ERR_INDEX, tft_index(&out, a, 1, &(tft_indexer){TFT_INDEX_AT, INT64_MIN}));
    EXPECT(TFT_ERR_TYPE, tft_zeros(&out, DIMS(1), (tft_dtype)15, TFT_CPU));
    EXPECT(TFT_ERR_TYPE, tft_cast(&out, a, (tft_dtype)-1));
    EXPECT(TFT_ERR_OVERFLOW, tft_add_scalar(&out, a, tft_int(128)));
    EXPECT(TFT_ERR_DEVICE, tft_zeros(&out, DIMS(1), TFT_F32, 1));
    EXPECT(TFT_ERR_FORMAT, tft_from_bytes(&out, "short", 5));
    CHECK(out == untouched, "a failed call wrote its output");
    tft_release(NULL);
    tft_release(a);
}

static void count_release(void *count) { ++*(int *)count; }

static void test_wrapped_memory(void) {
    double memory[] = {1, 2, 3, 4, 5, 6};
    int released = 0;
    tft_array reversed, view, frozen;
    EXPECT(TFT_ERR_ARGUMENT, tft_wrap_buffer(&view, (char *)memory + 1, DIMS(2), NULL, TFT_F64,
                                             false, count_release, &released));
    MUST(tft_wrap_buffer(&reversed, memory + 5, DIMS(3), (tft_dim_t[]){-2}, TFT_F64, false,
                         count_release, &released));
    MUST(tft_unsqueeze(&view, reversed, 0));
    tft_release(reversed);
    MUST(tft_apply_into(view, TFT_OP_SUB, 2, (tft_operand[]){{NULL, tft_int(10)}, {view}}));
    CHECK(!memcmp(memory, (double[]){1, 8, 3, 6, 5, 4}, sizeof memory),
          "the write missed the buffer");
    CHECK(released == 0, "released while a view was alive");
    tft_release(view);
    CHECK(released == 1, "released %d times", released);
    MUST(tft_wrap_buffer(&frozen, memory, DIMS(6), NULL, TFT_F64, true, NULL, NULL));
    EXPECT(TFT_ERR_ARGUMENT, tft_fill(frozen, tft_int(0)));
    tft_release(frozen);
}

static void test_unaligned_copies(void) {
    char bytes[1 + 3 * sizeof(double)];
    tft_array a, b;
    MUST(tft_arange(&a, tft_int(3), tft_int(0), tft_int(-1), TFT_F64, TFT_CPU));
    MUST(tft_copy_to_host(bytes + 1, sizeof bytes - 1, a));
    MUST(tft_create_array(&b, bytes + 1, DIMS(3), TFT_F64));
    double *values = values_of(b);
    CHECK(values[0] == 3 && values[2] == 1, "an unaligned round trip gave %g, %g", values[0],
          values[2]);
    free(values);
    tft_release(a);
    tft_release(b);
}

static int64_t live_bytes(void) {
    tft_memory_stats stats;
    MUST(tft_get_memory_stats(&stats));
    return stats.live_bytes;
}

static void test_deferred_work(void) {
    enum { COUNT = 100000 };
    tft_array x, y;
    void *data;
    MUST(tft_ones(&x, DIMS(COUNT), TFT_F32, TFT_CPU));
    MUST(tft_mul_scalar(&y, x, tft_int(2)));
    CHECK(live_bytes() == 4 * COUNT, "the product was not deferred");
    MUST(tft_lock_data(&data, x));
    CHECK(live_bytes() == 8 * COUNT, "locking its input did not compute the product");
    ((float *)data)[0] = 100;
    MUST(tft_unlock_data(x));
    double *values = values_of(y);
    CHECK(values[0] == 2, "a later write showed in the product");
    free(values);
    tft_release(x);
    tft_release(y);
}

static void test_an_empty_copy_is_no_view(void) {
    tft_array a, lower;
    bool read_only = true;
    MUST(tft_wrap_buffer(&a, NULL, DIMS(0, (tft_dim_t)1 << 50), NULL, TFT_F32, true, NULL, NULL));
    MUST(tft_tril(&lower, a, 0));
    MUST(tft_is_read_only(&read_only, lower));
    CHECK(!read_only, "tril gave its input back");
    tft_release(a);
    tft_release(lower);
}

int main(void) {
    test_bad_arguments();
    test_wrapped_memory();
    test_unaligned_copies();
    test_an_empty_copy_is_no_view();
    test_deferred_work();
    return finish("api");
}
