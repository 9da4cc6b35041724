#include "injection.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "replay.h"

enum { MOST_BYTES = 64 << 20 }; /* no row needs more, so an absurd size fails at no cost */

static _Atomic int64_t asked, first_failing, last_failing, outstanding;
static atomic_int suspensions, threads_left, refusals;

void fail_allocations(int64_t first, int64_t last) {
    asked = 0;
    first_failing = first;
    last_failing = last;
}

int64_t stop_failing(void) {
    last_failing = 0;
    return asked;
}

void suspend_failures(void) {
    suspensions++;
    pause_capture(1);
}

void resume_failures(void) {
    suspensions--;
    pause_capture(-1);
}

int64_t memory_outstanding(void) { return outstanding; }
void allow_threads(int count) { threads_left = count; }
int threads_refused(void) { return refusals; }

static bool must_fail(size_t bytes) {
    int64_t number = suspensions ? -1 : ++asked;
    if (bytes <= MOST_BYTES && (number < first_failing || number > last_failing)) return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block) {
    outstanding += block != NULL;
    return block;
}

#define STAND_IN(result, name, ...)                                                                \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)

STAND_IN(void *, malloc, size_t bytes) {
    return must_fail(bytes) ? NULL : counted(__real_malloc(bytes));
}

STAND_IN(void, free, void *block) {
    outstanding -= block != NULL;
    __real_free(block);
}

STAND_IN(void *, mmap, void *at, size_t bytes, int protection, int flags, int file, off_t offset) {
    void *start =
        must_fail(bytes) ? MAP_FAILED : __real_mmap(at, bytes, protection, flags, file, offset);
    if (start != MAP_FAILED) outstanding += (int64_t)bytes;
    return start;
}

STAND_IN(int, munmap, void *start, size_t bytes) {
    outstanding -= (int64_t)bytes;
    return __real_munmap(start, bytes);
}

STAND_IN(int, pthread_create, pthread_t *id, const pthread_attr_t *attributes,
         void *(*start)(void *), void *argument) {
    if (threads_left-- > 0) return __real_pthread_create(id, attributes, start, argument);
    refusals++;
    return EAGAIN;
}
