#pragma once

#include "command/command.h"

/* It has a function for every kind. */
extern const backend cpu_backend;
