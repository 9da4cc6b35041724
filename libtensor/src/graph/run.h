/* Replaying a graph. */
#pragma once

#include "graph/graph.h"

/* Runs it if the inputs lie in memory, and overlap, as those captured did; `fits` says whether.
 * There is a number for each that the graph takes. A handle is made for each output, or for none.
 */
tft_status graph_replay(bool *fits, tft_array *outputs, graph *g, const tft_array *inputs,
                        const double *numbers);

/* The sum of the versions of its weights, which changes when any is written. */
uint64_t graph_weights_version(const graph *g);
