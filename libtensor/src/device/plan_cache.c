#include "device/plan_cache.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/allocator.h"

static void *put_first(plan_cache *cache, int position) {
    plan_head *plan = cache->plans[position];
    memmove(cache->plans + 1, cache->plans, (size_t)position * sizeof plan);
    cache->plans[0] = plan;
    return plan->is_refused ? NULL : plan;
}

static void drop(const planner *vendor, device *d, plan_head *plan) {
    vendor->release(d, plan);
    free(plan);
}

void *plan_cache_get(plan_cache *cache, const planner *vendor, device *d, const void *problem) {
    for (int i = 0; i < cache->count; i++)
        if (memcmp(cache->plans[i] + 1, problem, vendor->problem_bytes) == 0)
            return put_first(cache, i);
    plan_head *plan;
    if (record_allocate((void **)&plan, vendor->plan_bytes) != TFT_OK) return NULL;
    memset(plan, 0, vendor->plan_bytes);
    memcpy(plan + 1, problem, vendor->problem_bytes);
    tft_status status = vendor->make(d, plan);
    plan->is_refused = status != TFT_OK;
    if (status == TFT_ERR_MEMORY) {
        drop(vendor, d, plan);
        return NULL;
    }
    if (cache->count == vendor->kept) drop(vendor, d, cache->plans[--cache->count]);
    cache->plans[cache->count] = plan;
    return put_first(cache, cache->count++);
}
