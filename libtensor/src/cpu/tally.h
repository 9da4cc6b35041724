/* Orders positions by counting, which beats comparing when the keys take few values. */
#pragma once

#include "cpu/keys.h"

/* The scratch space that a row of this length needs, in int64s. */
int64_t tally_room(int64_t length);

/* Writes the stable order of a row of keys; or returns false, having found too many values. */
bool tally_order(int64_t *out, const int64_t *keys, int64_t length, key_survey survey,
                 int64_t *scratch);
