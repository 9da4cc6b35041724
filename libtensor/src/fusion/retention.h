/* A pending result retains the inputs that nothing else keeps alive. One that retains more than its
 * own elements would take is computed, so that deferring never costs much memory. */
#pragma once

#include "core/storage.h"

extern const storage_hooks retention_hooks;
