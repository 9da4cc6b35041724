/* Each row is also captured, saved, loaded and run again. That shows that a function does all its
 * work by commands, and that the checks of files accept those. */
#pragma once

#include "../check.h"

typedef enum { FILE_OF_REPLAYS, FILE_OF_ROWS, SCRATCH_FILES } scratch_file;

/* A file that the program may write. It is removed at exit. */
char *scratch_path(scratch_file which);

/* Adds 1 or -1 to the pauses of the innermost capture, if there is one. */
void pause_capture(int change);

/* Ends the capture, and runs it from a file on `spares`, which stand in for the inputs. The new
 * results replace `outputs`. False if the work is of a kind that graphs or files do not take. */
bool replay_from_file(tft_array *outputs, int noutputs, int ninputs, const tft_array *inputs,
                      const tft_array *spares, const char *description);

void test_every_kind_of_command_was_loaded(void);
void test_all_parameters_fit_in_a_file(void);
