/* Turns the commands of one thread into a graph. */
#pragma once

#include "graph/graph.h"

/* `on_give_up`, unless NULL, is called at the moment that the work becomes unrepeatable. */
tft_status capture_begin(void (*on_give_up)(const char *reason));

/* As tft_capture_end(). An input that `is_pinned`, which may be NULL, is reached in other ways too.
 * So it must be the very same memory in each run. */
tft_status capture_end(graph **out, int ninputs, const tft_array *inputs, const bool *is_pinned,
                       int noutputs, const tft_array *outputs);

void capture_cancel(void);

/* The older storage that the work so far has used, in the order of first use, each as a vector of
 * the bytes that it touched. It gives their number, and fills up to `capacity`. */
int32_t capture_list_older(view *out, int32_t capacity);
