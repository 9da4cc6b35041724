/* Runs a program on the device of its target. */
#pragma once

#include "cpu/map.h"
#include "cpu/reduce.h"
#include "gpu/gpu.h"

static inline tft_status run_map(const program *p, const view *target) {
    return view_device(target) ? gpu_map(p, target) : cpu_map(p, target);
}

static inline tft_status run_reduce(const view *results, const program *p, fold kind,
                                    const reduction_plan *plan) {
    return view_device(results) ? gpu_reduce(results, p, kind, plan)
                                : cpu_reduce(view_data(results), p, kind, plan);
}
