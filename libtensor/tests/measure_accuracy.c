/* Prints each math function's worst error in ULP, as the table in docs/accuracy.md.
 *
 * Functions of one float32 are run on all 2^32 inputs. libm would take hours over that, so the
 * float64 kernel picks the worst input of each block and libm then measures that one. Arguments
 * name the functions to measure; --sampled skips the exhaustive part. */
#include <pthread.h>

#include "math_errors.h"

enum { BLOCK = 1 << 13, BLOCKS = 1 << 19, SAMPLE_ROUNDS = 1000, MOST_THREADS = 256 };

typedef struct {
    const math_function *f;
    atomic_int *next_block;
    worst_case worst;
} sweep;

static tft_array applied(tft_op op, tft_array x) {
    tft_array result;
    MUST(tft_apply(&result, op, 1, &(tft_operand){x}));
    return result;
}

static int worst_of_block(const float *actual, const double *close) {
    int worst = 0;
    double most = -1;
    for (int i = 0; i < BLOCK; i++) {
        uint64_t bits;
        double binade;
        memcpy(&bits, &close[i], sizeof bits);
        bits &= 0x7ffull << 52;
        memcpy(&binade, &bits, sizeof bits);
        double error = fabs(actual[i] - close[i]) / (binade > FLT_MIN ? binade : FLT_MIN);
        if (error <= most && actual[i] != 0) continue;
        if (!(error < INFINITY))
            error = actual[i] == (float)close[i] || (isnan(actual[i]) && isnan(close[i]))
                        ? 0
                        : INFINITY;
        if (actual[i] == 0 && !signbit(actual[i]) != !signbit(close[i])) error = INFINITY;
        if (error > most) {
            most = error;
            worst = i;
        }
    }
    return worst;
}

static void *sweep_blocks(void *context) {
    sweep *s = context;
    uint32_t bits[BLOCK];
    for (int block; (block = (*s->next_block)++) < BLOCKS;) {
        for (uint32_t i = 0; i < BLOCK; i++) bits[i] = (uint32_t)block * BLOCK + i;
        tft_array x, wide;
        void *actual, *close;
        MUST(tft_create_array(&x, bits, DIMS(BLOCK), TFT_F32));
        MUST(tft_cast(&wide, x, TFT_F64));
        tft_array narrow_result = applied(s->f->op, x), wide_result = applied(s->f->op, wide);
        MUST(tft_lock_data(&actual, narrow_result));
        MUST(tft_lock_data(&close, wide_result));
        int i = worst_of_block(actual, close);
        float input;
        memcpy(&input, &bits[i], sizeof input);
        double ulps = error_in_ulps(((float *)actual)[i], s->f->unary(input), TFT_F32);
        if (ulps > s->worst.ulps) s->worst = (worst_case){ulps, input, 0};
        tft_array used[] = {x, wide, narrow_result, wide_result};
        for (int j = 0; j < COUNT_OF(used); j++) tft_release(used[j]);
    }
    return NULL;
}

static void measure_every_float(worst_case *worst, const math_function *f, int threads) {
    atomic_int next_block = 0;
    sweep sweeps[MOST_THREADS];
    pthread_t ids[MOST_THREADS];
    for (int i = 0; i < threads; i++) {
        sweeps[i] = (sweep){f, &next_block, *worst};
        if (pthread_create(&ids[i], NULL, sweep_blocks, &sweeps[i]) != 0) exit(1);
    }
    for (int i = 0; i < threads; i++) {
        pthread_join(ids[i], NULL);
        if (sweeps[i].worst.ulps > worst->ulps) *worst = sweeps[i].worst;
    }
}

static bool is_among(const char *word, int count, char **words) {
    while (count-- > 0)
        if (strcmp(word, words[count]) == 0) return true;
    return false;
}

int main(int count, char **arguments) {
    bool sampled = is_among("--sampled", count, arguments);
    int threads = tft_get_num_threads();
    MUST(tft_set_num_threads(1));
    printf("| function | float32 | at | float64 | at |\n| --- | --- | --- | --- | --- |\n");
    for (const math_function *f = math_functions; f < math_functions + COUNT_OF(math_functions);
         f++) {
        if (count > 1 + sampled && !is_among(f->name, count, arguments)) continue;
        worst_case worst[2] = {{0}, {0}};
        measure_samples(&worst[0], f, TFT_F32, SAMPLE_ROUNDS);
        measure_samples(&worst[1], f, TFT_F64, SAMPLE_ROUNDS);
        if (f->unary && !sampled) measure_every_float(&worst[0], f, threads);
        printf("| %s |", f->name);
        for (int i = 0; i < 2; i++) {
            printf(" %.2f | %.*g", worst[i].ulps, i ? 17 : 9, worst[i].x);
            printf(f->binary ? ", %.*g |" : " |", i ? 17 : 9, worst[i].y);
        }
        printf("\n");
        fflush(stdout);
        CHECK(worst[0].ulps <= f->bound && worst[1].ulps <= f->bound, "%s is out of bounds",
              f->name);
    }
    return finish("accuracy");
}
