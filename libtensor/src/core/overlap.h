/* Whether views share memory. It goes by address, since two storages can wrap one buffer. */
#pragma once

#include "core/view.h"

typedef struct {
    int64_t low, high; /* high is excluded */
} byte_range;

/* From its first byte to its last, as offsets in the storage. */
byte_range view_byte_range(const view *v);

/* Whether two indices name one element. Exact. */
bool view_overlaps_itself(const view *v);

/* Whether they may have a byte in common. Both must have been acquired, and neither be empty. */
bool views_may_overlap(const view *a, const view *b);

/* Whether writing `target` element by element could change what `source`, of the same shape, has
 * yet to give. It may err towards true. Both must have been acquired. */
bool write_disturbs(const view *target, const view *source);
