/* Indices, masks and the inputs of sorts, which another thread keeps changing. Any values may come
 * out, but no access may be out of bounds, which AddressSanitizer sees best. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "check.h"

enum { COUNT = 40000, ROUNDS = 24 };

/* The writer copies each of two contents over the elements in turn. */
typedef struct {
    uint64_t *elements, *contents[2];
    size_t words;
    atomic_bool stop;
} race;

/* The race is the point, so ThreadSanitizer is not told of it. */
__attribute__((no_sanitize("thread"))) static void *keep_writing(void *context) {
    race *r = context;
    for (int turn = 0; !r->stop; turn = !turn)
        for (size_t i = 0; i < r->words; i++)
            ((volatile uint64_t *)r->elements)[i] = r->contents[turn][i];
    return NULL;
}

/* ---- Contents ---- */

typedef double (*content)(int64_t i, uint64_t random);

#define CONTENT(name, value)                                                                       \
    static double name(int64_t i, uint64_t random) { return (void)i, (void)random, (value); }

CONTENT(zeros, 0)
CONTENT(minus_zeros, -0.0)
CONTENT(nans, -NAN)
CONTENT(ones, 1)
CONTENT(in_range, (double)(random % (2 * COUNT)) - COUNT)
CONTENT(last_is_far, i == COUNT - 1 ? 0x1p40 : 3)
CONTENT(last_is_negative, i == COUNT - 1 ? -0x1p40 : 2)
CONTENT(last_is_many, i == COUNT - 1 ? 5000 : 0)
CONTENT(two_values, (double)(random % 2))
CONTENT(close_values, (double)(random % 50))
CONTENT(far_values, (double)(random % 50) * 1000003)
CONTENT(falling, (double)((COUNT - i) / 700))
CONTENT(any_values, (double)(int64_t)random)

static uint64_t *bytes_of(content make, tft_dtype dtype, size_t size) {
    static double values[COUNT];
    uint64_t state = 7, *bytes = malloc(size);
    tft_array wide, cast;
    for (int64_t i = 0; i < COUNT; i++) values[i] = make(i, next_random(&state) >> 1);
    MUST(tft_create_array(&wide, values, DIMS(COUNT), TFT_F64));
    MUST(tft_cast(&cast, wide, dtype));
    MUST(tft_copy_to_host(bytes, size, cast));
    tft_release(wide);
    tft_release(cast);
    return bytes;
}

/* ---- Calls ---- */

static tft_array table, rows, one; /* COUNT floats; COUNT rows of three; a scalar */
static const tft_indexer any_indexers[2];

static void settle(tft_status status, tft_array *results, int count) {
    CHECK(status == TFT_OK || status == TFT_ERR_INDEX || status == TFT_ERR_ARGUMENT, "%s",
          tft_last_error());
    for (int i = 0; status == TFT_OK && i < count; i++) {
        MUST(tft_eval(results[i]));
        tft_release(results[i]);
    }
}

static void index_by(tft_array key) {
    tft_array made;
    settle(tft_gather(&made, table, 1, any_indexers, &key), &made, 1);
    settle(tft_gather(&made, rows, 1, any_indexers, &key), &made, 1);
    settle(tft_scatter(table, 1, any_indexers, &key, one), NULL, 0);
    settle(tft_scatter(rows, 1, any_indexers, &key, one), NULL, 0);
    settle(tft_scatter_add(table, 1, any_indexers, &key, one), NULL, 0);
}

static void use_as_indices(tft_array a) {
    tft_array made;
    index_by(a);
    settle(tft_take_along_axis(&made, table, a, 0), &made, 1); /* as cross_entropy takes labels */
    settle(tft_searchsorted(&made, table, table, false, a), &made, 1);
}

static void use_as_mask(tft_array a) {
    tft_array made;
    index_by(a);
    settle(tft_nonzero(&made, a), &made, 1);
}

static void use_as_counts(tft_array a) {
    tft_array made;
    settle(tft_repeat(&made, table, a, 0), &made, 1);
}

static void check_permutation(tft_array order) {
    static bool seen[COUNT];
    double *positions = values_of(order);
    int distinct = 0;
    memset(seen, 0, sizeof seen);
    for (int i = 0; i < COUNT; i++) {
        if (positions[i] < 0 || positions[i] >= COUNT) break;
        distinct += !seen[(int)positions[i]];
        seen[(int)positions[i]] = true;
    }
    CHECK(distinct == COUNT, "argsort gave %d distinct positions", distinct);
    free(positions);
}

static void order(tft_array a) {
    tft_array made[4];
    settle(tft_sort(made, a, 0, false, true), made, 1);
    MUST(tft_argsort(made, a, 0, false, true));
    check_permutation(made[0]);
    tft_release(made[0]);
    settle(tft_unique_all(made, made + 1, made + 2, made + 3, a), made, 4);
}

static void search(tft_array a) {
    tft_array made[2];
    settle(tft_unique_counts(made, made + 1, a), made, 2);
    settle(tft_searchsorted(made, a, a, true, NULL), made, 1);
    settle(tft_isin(made, a, a, false), made, 1);
}

#define I64 TFT_I64, 8

static const struct {
    void (*use)(tft_array);
    tft_dtype dtype;
    size_t width;
    content contents[2];
} cases[] = {
    {use_as_indices, I64, {in_range, last_is_far}},
    {use_as_indices, I64, {in_range, last_is_negative}},
    {use_as_indices, TFT_I32, 4, {in_range, last_is_far}},
    {use_as_mask, TFT_BOOL, 1, {zeros, ones}},
    {use_as_counts, I64, {last_is_many, last_is_negative}},
    {order, I64, {close_values, last_is_far}},
    {order, I64, {far_values, two_values}},
    {order, I64, {falling, ones}},
    {order, I64, {any_values, close_values}},
    {order, TFT_U8, 1, {two_values, close_values}},
    {order, TFT_F32, 4, {minus_zeros, ones}},
    {order, TFT_F16, 2, {nans, close_values}},
    {search, I64, {close_values, far_values}},
    {search, TFT_F32, 4, {nans, minus_zeros}},
};

static void run_case(int which) {
    size_t size = COUNT * cases[which].width;
    race r = {.words = size / sizeof(uint64_t)};
    r.elements = bytes_of(cases[which].contents[0], cases[which].dtype, size);
    for (int i = 0; i < 2; i++)
        r.contents[i] = bytes_of(cases[which].contents[i], cases[which].dtype, size);
    tft_array a;
    pthread_t writer;
    MUST(tft_wrap_buffer(&a, r.elements, DIMS(COUNT), NULL, cases[which].dtype, true, NULL, NULL));
    if (pthread_create(&writer, NULL, keep_writing, &r) != 0) exit(1);
    for (int round = 0; round < ROUNDS; round++) {
        MUST(tft_set_num_threads(1 + round % 2));
        cases[which].use(a);
    }
    r.stop = true;
    pthread_join(writer, NULL);
    tft_release(a);
    free(r.elements);
    for (int i = 0; i < 2; i++) free(r.contents[i]);
}

int main(void) {
    MUST(tft_zeros(&table, DIMS(COUNT), TFT_F32, TFT_CPU));
    MUST(tft_zeros(&rows, DIMS(COUNT, 3), TFT_F32, TFT_CPU));
    MUST(tft_ones(&one, 0, NULL, TFT_F32, TFT_CPU));
    for (int which = 0; which < COUNT_OF(cases); which++) run_case(which);
    tft_release(table);
    tft_release(rows);
    tft_release(one);
    return finish("races");
}
