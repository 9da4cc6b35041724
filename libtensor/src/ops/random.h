#pragma once

#include "kernels/kernels.h"

/* That of the seed, or for NULL the next draw of the process's stream. */
random_stream next_stream(const uint64_t *seed);

/* The first of so many draws in a row. */
random_stream next_streams(int count);
