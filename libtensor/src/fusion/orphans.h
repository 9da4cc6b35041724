/* An orphan is storage that only pending results keep alive. Those that keep more of it than their
 * own elements would take are computed, so that deferring never costs much memory. */
#pragma once

#include "core/storage.h"

extern const storage_hooks orphan_hooks;
