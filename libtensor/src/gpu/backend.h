#pragma once

#include "command/command.h"

/* For CUDA and OpenCL alike, since they differ only in their drivers. */
extern const backend gpu_backend;
