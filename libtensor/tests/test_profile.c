/* The profiler from C. Under ThreadSanitizer it also checks for races. */
#include <pthread.h>
#include <string.h>

#include "check.h"

enum { THREADS = 3, CALLS = 400 };

static tft_array row;

static tft_profile_counts counts_of(tft_profile profile) {
    tft_profile_counts counts;
    MUST(tft_profile_get_counts(&counts, profile));
    return counts;
}

static void negate(void) {
    tft_array negated;
    MUST(tft_neg(&negated, row));
    tft_release(negated);
}

static void test_an_event(void) {
    tft_profile profile;
    tft_profile_event first;
    tft_array total;
    MUST(tft_profile_create(&profile, 200));
    negate();
    MUST(tft_profile_start(profile));
    MUST(tft_sum(&total, row, -1, NULL, false));
    MUST(tft_profile_get_event(&first, profile, 0));
    for (int i = 0; i < CALLS; i++) negate();
    MUST(tft_profile_stop(profile));
    negate();
    CHECK(!strcmp(first.kernel, "reduce") && !strcmp(first.expression, "sum(a)"), "it is %s: %s",
          first.kernel, first.expression);
    CHECK(first.input_count == 1 && first.inputs[0].ndims == 1 && first.inputs[0].dims[0] == 5 &&
              first.inputs[0].dtype == TFT_I16,
          "its input");
    CHECK(first.output_count == 1 && first.outputs[0].dtype == TFT_I64, "its output");
    tft_profile_counts counts = counts_of(profile);
    CHECK(counts.events == 200 && counts.dropped == CALLS + 1 - 200, "the limit");
    EXPECT(TFT_ERR_INDEX, tft_profile_get_event(&first, profile, 200));
    EXPECT(TFT_ERR_ARGUMENT, tft_profile_stop(profile));
    tft_profile_release(profile);
    tft_release(total);
}

/* Each thread has profiles of its own as well, which it releases while they record. */
static void *work(void *shared) {
    for (int i = 0; i < CALLS; i++) {
        tft_profile own;
        tft_profile_event last;
        MUST(tft_profile_create(&own, 4));
        MUST(tft_profile_start(own));
        MUST(tft_profile_start(shared));
        negate();
        MUST(tft_profile_stop(shared));
        MUST(tft_profile_get_event(&last, shared, counts_of(shared).events - 1));
        CHECK(!strcmp(last.expression, "-a") && counts_of(own).events > 0, "call %d", i);
        tft_profile_release(own);
    }
    return NULL;
}

static void test_threads(void) {
    pthread_t threads[THREADS];
    tft_profile shared;
    MUST(tft_profile_create(&shared, INT64_MAX));
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, shared) != 0) exit(1);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    negate();
    CHECK(counts_of(shared).events == THREADS * CALLS, "events were lost or added");
    tft_profile_release(shared);
}

int main(void) {
    MUST(tft_ones(&row, DIMS(5), TFT_I16, TFT_CPU));
    test_an_event();
    test_threads();
    tft_release(row);
    return finish("profile");
}
