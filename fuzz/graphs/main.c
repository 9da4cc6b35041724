/* Any bytes are refused cleanly, or give a graph that can be listed and run. The header's size and
 * the checksum are put right first, as a forger would. */
#include <sys/mman.h>
#include <unistd.h>

#include "graphs.h"

enum { MOST_ARRAYS_GIVEN = 64, FILE_OVERHEAD = HEADER_WORDS * WORD + sizeof(checksum) };

uint64_t random_state;

static tft_status load(tft_graph *out, const uint8_t *bytes, size_t size) {
    uint64_t *words = memcpy(malloc(size + 1), bytes, size);
    checksum sums = {0};
    if (size >= FILE_OVERHEAD) {
        words[FILE_BYTES_WORD] = size;
        checksum_add(&sums, words, (size - sizeof sums) / WORD);
        memcpy((char *)words + size - sizeof sums, &sums, sizeof sums);
    }
    random_state = sums.sums[1];
    char path[40];
    int file = memfd_create("graph", 0);
    INSIST(write(file, words, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    tft_status status = tft_graph_load(out, path);
    close(file);
    free(words);
    return status;
}

/* Of zeros and ones, which are valid indices as a rule. NULL if it would be too large. */
static tft_array make_input(tft_graph g, int index) {
    tft_dtype dtype;
    tft_array made;
    shape s;
    INSIST(tft_graph_get_input(&dtype, &s.ndims, s.dims, g, index) == TFT_OK);
    if (shape_size(&s) > MOST_OPERATIONS) return NULL;
    tft_scope scope = {0};
    tft_array drawn =
        TFT_NEW(&scope, tft_randint, 0, 2, s.ndims, s.dims, &random_state, TFT_I64, TFT_CPU);
    INSIST(tft_scope_return(&made, &scope, TFT_NEW(&scope, tft_cast, drawn, dtype)) == TFT_OK);
    return made;
}

/* Twice, since the second run uses what the first has packed. While a profile records the first,
 * short maps are submitted too. */
static void run(tft_graph g, const tft_graph_counts *counts, const tft_array *inputs) {
    for (int pass = 0; pass < 2; pass++) {
        tft_array outputs[MOST_ARRAYS_GIVEN];
        tft_profile profile;
        is_isolating = pass == 0;
        INSIST(tft_profile_create(&profile, 8) == TFT_OK);
        INSIST(!is_isolating || tft_profile_start(profile) == TFT_OK);
        tft_status status = tft_graph_run(outputs, counts->outputs, g, counts->inputs, inputs);
        is_isolating = false;
        tft_profile_release(profile);
        for (int i = 0; status == TFT_OK && i < counts->outputs; i++) {
            free(encode_with(tft_get_encoded_size, tft_to_bytes, outputs[i]).bytes);
            tft_release(outputs[i]);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tft_graph g = NULL;
    tft_status status = load(&g, bytes, size);
    if (status != TFT_OK) {
        INSIST(status == TFT_ERR_FORMAT && !g);
        return 0;
    }
    char text[256];
    size_t length;
    tft_graph_counts counts;
    tft_array inputs[MOST_ARRAYS_GIVEN] = {0};
    tft_manual_seed(0);
    INSIST(tft_set_num_threads(1) == TFT_OK);
    INSIST(tft_graph_describe(&length, text, sizeof text, g) == TFT_OK);
    INSIST(tft_graph_get_counts(&counts, g) == TFT_OK);
    bool is_modest = counts.operations <= MOST_OPERATIONS && counts.working_bytes <= MOST_BYTES &&
                     max64(counts.inputs, counts.outputs) <= MOST_ARRAYS_GIVEN;
    for (int i = 0; is_modest && i < counts.inputs; i++) is_modest = (inputs[i] = make_input(g, i));
    if (is_modest) run(g, &counts, inputs);
    for (int i = 0; i < MOST_ARRAYS_GIVEN; i++) tft_release(inputs[i]);
    tft_graph_release(g);
    return 0;
}
