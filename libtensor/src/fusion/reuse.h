/* Decides when computing a pending result again would cost more than storing it.
 *
 * A tag marks the instruction that was some pending result, wherever it is copied to, and counts
 * how often it has run. */
#pragma once

#include "fusion/pending.h"

/* With the lock held. The new tag has never run. */
uint16_t reuse_new_tag(void);

/* Notes that the program is about to run. */
void reuse_count_run(const program *p);

/* With the lock held. Whether the next expression that reads it should store it first. */
bool reuse_is_worth_storing(const pending *p);

/* The same for a reduction that is about to read it so many times. */
bool reuse_is_worth_storing_to_reduce(const pending *p, int passes);

/* The tag of the first value that is costly and has run often, or 0. */
uint16_t reuse_find_repeated_work(const program *p);

bool reuse_holds(const program *p, uint16_t tag);
