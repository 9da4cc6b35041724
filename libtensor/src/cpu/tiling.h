/* For inputs whose fast axis is not the target's. The work is cut into rectangles that span both
 * axes, and those inputs are transposed into scratch memory a rectangle at a time. */
#pragma once

#include "program/plan.h"
#include "program/program.h"

typedef struct {
    const program *program;
    const view *targets;
    /* The first target's fast axis, the inputs', then the rest. The targets' strides come last. */
    joint_walk axes;
    bool crosswise[MAX_INPUTS];
    int64_t rows, columns; /* of a tile */
    int64_t padding;       /* after each row in scratch memory */
    int64_t count, scratch_bytes;
} tiling;

/* False if no input lies crosswise. */
bool tiling_plan(tiling *t, const program *p, const view *targets, axis_order order, int threads);

/* For a program that only loads: moves one tile straight to the target. */
void tiling_copy(const tiling *t, int64_t tile);

/* Transposes one tile's crosswise inputs, describes the tile by walks, and returns its size. */
int64_t tiling_load(const tiling *t, int64_t tile, char *scratch, walk *inputs, walk *targets);
