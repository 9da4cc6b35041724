/* Prints what this machine can do at best, on as many threads as the argument says: memory read and
 * copy bandwidth in GB/s, and float32 multiply-add throughput in GFLOP/s. Built for the host.
 * With a second argument, it stops after the first. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

enum { BYTES = 256 << 20, CHAINS = 12, STEPS = 20000000, STREAMS = 4, MOST_THREADS = 256 };

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

static volatile float unknown = 0.5f; /* keeps the compiler from working the loops out */

static void *read_memory(void *memory) {
    enum { EACH = BYTES / VECTOR_BYTES / STREAMS };
    vector sums[STREAMS] = {0};
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < STREAMS; j++) sums[j] += ((vector *)memory)[j * EACH + i];
    memcpy(memory, sums, sizeof sums);
    return NULL;
}

static void *copy_memory(void *memory) { return memcpy(memory, (char *)memory + BYTES / 2, BYTES / 2); }

static void *multiply_add(void *memory) {
    vector sums[CHAINS], factor = unknown - (vector){0};
    for (int j = 0; j < CHAINS; j++) sums[j] = factor * (float)j;
    for (int i = 0; i < STEPS; i++)
        for (int j = 0; j < CHAINS; j++) sums[j] = sums[j] * factor + factor;
    for (int j = 0; j < CHAINS; j++) ((vector *)memory)[j] = sums[j];
    return NULL;
}

static double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double best_rate(void *(*work)(void *), double amount, char *memory, int threads) {
    double best = 0;
    for (int round = 0; round < 9; round++) {
        pthread_t ids[MOST_THREADS];
        double start = seconds();
        for (int i = 0; i < threads; i++)
            if (pthread_create(&ids[i], NULL, work, memory + (size_t)i * BYTES) != 0) exit(1);
        for (int i = 0; i < threads; i++) pthread_join(ids[i], NULL);
        double rate = amount * threads / (seconds() - start) / 1e9;
        if (rate > best) best = rate;
    }
    return best;
}

int main(int count, char **arguments) {
    int threads = count > 1 ? atoi(arguments[1]) : 1;
    if (threads < 1 || threads > MOST_THREADS) return 1;
    size_t size = (size_t)threads * BYTES;
    char *memory = aligned_alloc(2 << 20, size);
    if (!memory) return 1;
    madvise(memory, size, MADV_HUGEPAGE);
    memset(memory, 1, size);
    printf("%.1f ", best_rate(read_memory, BYTES, memory, threads));
    if (count > 2) return 0;
    printf("%.0f ", best_rate(copy_memory, BYTES, memory, threads));
    printf("%.0f\n", best_rate(multiply_add, 2.0 * STEPS * CHAINS * VECTOR_BYTES / 4, memory, threads));
    return 0;
}
