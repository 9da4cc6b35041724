/* Makes the library's requests for memory and threads fail. The linker's --wrap sends them here. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Counting from 1 and from now, allocations first to last fail. */
void fail_allocations(int64_t first, int64_t last);

/* Ends that, and gives the number of allocations that were asked for meanwhile. */
int64_t stop_failing(void);

/* Between these two nothing fails, is counted or is captured. The pairs nest. */
void suspend_failures(void);
void resume_failures(void);

/* Blocks not yet freed, plus bytes not yet unmapped. */
int64_t memory_outstanding(void);

/* Lets only so many more threads start. */
void allow_threads(int count);
int threads_refused(void);
