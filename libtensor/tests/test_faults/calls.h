#pragma once

/* Tries every function of libtensor.h in the current setting. */
void try_every_function(void);
