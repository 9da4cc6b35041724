#include <string.h>
#include <unistd.h>

#include "command/checks.h"
#include "command/fields.h"
#include "core/recorder.h"
#include "graph/graph.h"
#undef COUNT_OF /* check.h has its own */
#include "replay.h"

static bool was_loaded[COMMAND_KIND_COUNT];

static char paths[SCRATCH_FILES][64];

static void remove_scratch(void) {
    for (int i = 0; i < SCRATCH_FILES; i++) unlink(paths[i]);
}

char *scratch_path(scratch_file which) {
    char *path = paths[which];
    if (*path) return path;
    const char *folder =
        access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp"; /* saving waits for a disk */
    snprintf(path, sizeof *paths, "%s/tftensor-XXXXXX", folder);
    CHECK(close(mkstemp(path)) == 0, "cannot make %s", path);
    atexit(remove_scratch);
    return path;
}

void pause_capture(int change) {
    if (innermost_recorder()) innermost_recorder()->pauses += change;
}

bool replay_from_file(tft_array *outputs, int noutputs, int ninputs, const tft_array *inputs,
                      const tft_array *spares, const char *description) {
    tft_graph captured = NULL, loaded = NULL;
    tft_array made[64];
    tft_status status = tft_capture_end(&captured, ninputs, inputs, noutputs, outputs);
    if (status == TFT_OK) status = tft_graph_save(captured, scratch_path(FILE_OF_REPLAYS));
    if (status == TFT_OK) status = tft_graph_load(&loaded, scratch_path(FILE_OF_REPLAYS));
    if (status == TFT_OK) status = tft_graph_run(made, noutputs, loaded, ninputs, spares);
    CHECK(status == TFT_OK || strstr(tft_last_error(), "cannot be replayed"), "%s: %s", description,
          tft_last_error());
    for (int i = 0; status == TFT_OK && i < noutputs; i++) {
        tft_release(outputs[i]);
        outputs[i] = made[i];
    }
    for (int i = 0; loaded && i < loaded->nodes.count; i++)
        was_loaded[loaded->nodes.at[i]->kind] = true;
    tft_graph_release(captured);
    tft_graph_release(loaded);
    return status == TFT_OK;
}

void test_every_kind_of_command_was_loaded(void) {
    for (command_kind kind = 0; kind < COMMAND_KIND_COUNT; kind++) {
        bool needs_lapack = kind == COMMAND_SVD || kind == COMMAND_EIGH || kind == COMMAND_EIG;
        CHECK(was_loaded[kind] || !file_can_hold(kind) || needs_lapack,
              "no row of calls.c gives a graph with the command %s", command_infos[kind].name);
    }
}

void test_all_parameters_fit_in_a_file(void) {
    uint64_t parameters[MAX_PARAMETER_WORDS], words[sizeof parameters];
    memset(parameters, 1, sizeof parameters);
    for (command_kind kind = 0; kind < COMMAND_KIND_COUNT; kind++)
        CHECK(command_infos[kind].parameter_bytes <= sizeof parameters &&
                  parameters_to_words(words, kind, parameters) <= MAX_PARAMETER_WORDS,
              "%s has too many", command_infos[kind].name);
}
