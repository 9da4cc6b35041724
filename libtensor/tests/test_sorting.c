/* Sorts, searches, sets and running totals against plain loops, so that they run under emulation.
 */
#include "check.h"

/* Whole numbers below `limit`. */
static tft_array random_vector(tft_dim_t length, tft_dtype dtype, uint64_t limit) {
    static uint64_t state = 11;
    double *values = malloc((size_t)length * sizeof(double));
    for (tft_dim_t i = 0; i < length; i++) values[i] = (double)((next_random(&state) >> 8) % limit);
    tft_array wide, vector;
    MUST(tft_create_array(&wide, values, DIMS(length), TFT_F64));
    MUST(tft_cast(&vector, wide, dtype));
    tft_release(wide);
    free(values);
    return vector;
}

static double *take_values(tft_array a) {
    double *values = values_of(a);
    tft_release(a);
    return values;
}

static void test_order(tft_dim_t length, tft_dtype dtype, uint64_t limit) {
    tft_array a = random_vector(length, dtype, limit), sorted, order, places;
    MUST(tft_sort(&sorted, a, 0, false, true));
    MUST(tft_argsort(&order, a, 0, false, true));
    MUST(tft_searchsorted(&places, sorted, sorted, false, NULL));
    double *given = take_values(a), *values = take_values(sorted);
    double *from = take_values(order), *first = take_values(places);
    bool right = true;
    for (tft_dim_t i = 0; i < length && right; i++) {
        right = from[i] >= 0 && from[i] < (double)length && given[(size_t)from[i]] == values[i];
        if (i > 0 && values[i] == values[i - 1])
            right = right && from[i] > from[i - 1] && first[i] == first[i - 1];
        else
            right = right && (i == 0 || values[i] > values[i - 1]) && first[i] == (double)i;
    }
    CHECK(right, "%ld elements of dtype %d are out of order", (long)length, dtype);
    free(given);
    free(values);
    free(from);
    free(first);
}

static void test_sets_and_totals(tft_dtype dtype) {
    tft_array a = random_vector(1000, dtype, 40), few = random_vector(5, dtype, 40);
    tft_array distinct, counts, found, totals;
    MUST(tft_unique_counts(&distinct, &counts, a));
    MUST(tft_isin(&found, a, few, false));
    MUST(tft_cumulative_sum(&totals, a, 0, false));
    double *given = take_values(a), *members = take_values(few), *values = take_values(distinct);
    double *times = take_values(counts), *flags = take_values(found), *sums = take_values(totals);
    double seen[40] = {0}, sum = 0;
    bool right = true;
    for (int i = 0; i < 1000; i++) {
        bool is_member = false;
        for (int j = 0; j < 5; j++) is_member |= members[j] == given[i];
        seen[(int)given[i]]++;
        sum += given[i];
        right = right && flags[i] == is_member && sums[i] == sum;
    }
    for (int value = 0, i = 0; value < 40 && right; value++)
        if (seen[value] > 0) right = values[i] == value && times[i++] == seen[value];
    CHECK(right, "a set or a running sum of dtype %d is wrong", dtype);
    double *all[] = {given, members, values, times, flags, sums};
    for (int i = 0; i < COUNT_OF(all); i++) free(all[i]);
}

static void test_refusals(void) {
    tft_array a = random_vector(3, TFT_I32, 9), out = NULL;
    EXPECT(TFT_ERR_AXIS, tft_sort(&out, a, 1, false, true));
    EXPECT(TFT_ERR_ARGUMENT, tft_unique_counts(&out, NULL, a));
    EXPECT(TFT_ERR_TYPE, tft_cumulative_sum_as(&out, a, 0, false, (tft_dtype)99));
    tft_release(a);
}

int main(void) {
    static const tft_dtype dtypes[] = {TFT_U8, TFT_I16, TFT_I32, TFT_U64, TFT_F32, TFT_F64};
    static const uint64_t limits[] = {256, 30000, 1u << 31, 1ull << 53, 1ull << 53, 1ull << 53};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        for (tft_dim_t length = 1; length < 300; length++) test_order(length, dtypes[i], limits[i]);
        test_order(20011, dtypes[i], limits[i]);
        test_order(20011, dtypes[i], 7);
        test_sets_and_totals(dtypes[i]);
    }
    test_refusals();
    return finish("sorting");
}
