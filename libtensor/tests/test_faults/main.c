/* Every public function, with bad arguments and with too little memory; and work without threads.
 * It reads the header, so it runs from the top of the checkout. */
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "calls.h"
#include "injection.h"
#include "replay.h"
#include "trial.h"

/* The large ones are enough to be deferred, mapped and shared among threads. */
static const setting settings[] = {
    {"small", 4, 5, TFT_F32, DENSE, true},
    {"deferred", 130, 140, TFT_F32, DEFERRED, false},
#if !defined(__SANITIZE_THREAD__) /* under which each takes minutes */
    {"transposed", 130, 140, TFT_F64, TRANSPOSED_AND_AWAITED, false},
    {"locked float16", 130, 140, TFT_F16, LOCKED, false},
#endif
};

static uint64_t digest_of_threaded_work(void) {
    tft_array x, product, total;
    MUST(tft_randn(&x, DIMS(400, 400), &(uint64_t){1}, TFT_F32, TFT_CPU));
    MUST(tft_matmul(&product, x, x));
    MUST(tft_sum(&total, product, 1, &(int){0}, false));
    uint64_t digest = digest_of(total);
    tft_release(x);
    tft_release(product);
    tft_release(total);
    return digest;
}

/* This comes first, because workers that have started stay. */
static void test_work_goes_on_without_threads(void) {
    MUST(tft_set_num_threads(1));
    uint64_t alone = digest_of_threaded_work();
    MUST(tft_set_num_threads(4));
    for (int allowed = 0; allowed < 2; allowed++) {
        int refused = threads_refused();
        allow_threads(allowed);
        CHECK(digest_of_threaded_work() == alone, "%d of 3 workers gave another result", allowed);
        CHECK(threads_refused() > refused, "no thread was refused");
    }
    allow_threads(INT_MAX);
}

static void test_every_function_has_a_row(void) {
    FILE *header = fopen("libtensor/include/libtensor.h", "r");
    int declared = 0;
    for (char line[200]; header && fgets(line, sizeof line, header);) {
        char *name = strchr(line, '(');
        if (!name || !islower((unsigned char)line[0])) continue;
        for (*name = '\0'; name > line && (isalnum((unsigned char)name[-1]) || name[-1] == '_');)
            name--;
        if (strncmp(name, "tft_", 4) != 0) continue;
        CHECK(trial_was_covered(name), "%s has no row in calls.c", name);
        declared++;
    }
    CHECK(declared > 200, "only %d functions were found in the header", declared);
    if (header) fclose(header);
}

/* Their drivers keep memory of their own, which would count as leaked. */
static void hide_gpus(void) {
    int count;
    setenv("OCL_ICD_VENDORS", "/nonexistent/", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    MUST(tft_list_devices(&count, NULL, 0));
    CHECK(count == 1, "%d devices were found", count);
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a crash loses no line */
    tft_set_cache_limit(0);           /* so that every buffer is a request to the system */
    hide_gpus();
    test_all_parameters_fit_in_a_file();
    test_work_goes_on_without_threads();
    for (int i = 0; i < COUNT_OF(settings); i++) {
        current = settings[i];
        try_every_function();
    }
    test_every_function_has_a_row();
#if !defined(__SANITIZE_THREAD__) /* it takes all the settings */
    test_every_kind_of_command_was_loaded();
#endif
    return finish("faults");
}
