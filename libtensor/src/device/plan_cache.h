/* The plans of a vendor's library, and the problems that it refused. */
#pragma once

#include "device/device.h"

enum { MOST_PLANS = 512 };

/* A plan begins with this. Its problem comes next, and is compared as bytes. */
typedef struct {
    size_t workspace_bytes;
    bool is_refused;
} plan_head;

typedef struct {
    size_t problem_bytes, plan_bytes;
    int kept; /* up to MOST_PLANS */
    /* It gets zeros after the problem. Any failure but a shortage of memory is a lasting refusal.
     */
    tft_status (*make)(device *d, void *plan);
    void (*release)(device *d, void *plan); /* of a refused one too */
} planner;

/* Zeros are an empty one. */
typedef struct {
    int count;
    plan_head *plans[MOST_PLANS]; /* the latest used first */
} plan_cache;

/* Finds or makes it, with the launch lock. NULL if the library does not take the problem. */
void *plan_cache_get(plan_cache *cache, const planner *vendor, device *d, const void *problem);
