/* Every access to an array's elements starts here. */
#pragma once

#include "core/view.h"

typedef enum {
    READ,    /* computes them if they are pending */
    INSPECT, /* the same, for the host's own code and not for a command */
    WRITE,   /* also checks the target, and computes whatever is waiting to read them */
    EXPORT,  /* as for a write that can come at any time, until end_export() */
} access;

tft_status acquire(const view *v, access intent);

tft_status end_export(const view *v);
