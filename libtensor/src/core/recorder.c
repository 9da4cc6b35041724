#include "core/recorder.h"

atomic_int recorder_count;

static _Thread_local recorder *innermost;
static _Atomic uint64_t latest_birth;

void recorder_push(recorder *r) {
    r->birth = atomic_fetch_add(&latest_birth, 2) + 2;
    r->outer = innermost;
    innermost = r;
    recorder_count++;
}

void recorder_pop(void) {
    innermost = innermost->outer;
    recorder_count--;
}

recorder *innermost_recorder(void) { return innermost; }

uint64_t recorded_birth(void) {
    return !innermost ? latest_birth + 1 : innermost->pauses > 0 ? 0 : innermost->birth;
}
