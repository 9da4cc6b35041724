/* Arguments that the package packs into bytes once, and then passes as one. */
#pragma once

#include "libtensor.h"

typedef struct {
    tft_status (*function)(tft_array *, tft_array, int, const int *, bool);
    int keepdims, naxes, axes[];
} reduction_request;
