#include "trial.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "injection.h"
#include "replay.h"

enum { MOST_ITEMS = 32, MOST_FUNCTIONS = 1024, MARK = 0xA5, PATIENCE_SECONDS = 300 };

setting current;

typedef enum {
    PLAIN,
    ONE_ARGUMENT,
    ALL_ARRAYS,
    REPLAYED,
    ONE_ALLOCATION,
    ALL_LATER_ALLOCATIONS,
    DONE
} phase;

/* What lasts for all the calls of one row. */
static struct {
    const char *function;
    bool has_begun;
    phase phase;
    int step; /* counts within the phase, from 0 */
    int steps[DONE];
    uint64_t digest; /* of the plain call's outputs and inputs */
} row;

/* What lasts for one call. */
static struct {
    char description[200], earlier_error[400];
    int64_t memory_before;
    int choices_passed, input_count, output_count, bytes_count, block_count;
    bool must_fail;
    struct {
        tft_array array, spare; /* the second is a copy for a replay */
        uint64_t digest;
    } inputs[MOST_ITEMS];
    struct {
        tft_array array;
        bool is_unset;
    } outputs[MOST_ITEMS];
    struct {
        unsigned char *start;
        size_t size;
        bool is_opaque;
    } bytes[MOST_ITEMS];
    void *blocks[MOST_ITEMS];
} call;

#define UNTOUCHED ((tft_array) & call)
#define VERIFY(condition, complaint) CHECK(condition, "%s: %s", call.description, complaint)

static const char *covered[MOST_FUNCTIONS];
static int covered_count;

bool trial_was_covered(const char *function) {
    for (int i = 0; i < covered_count; i++)
        if (strcmp(covered[i], function) == 0) return true;
    return false;
}

void trial_note_covered(const char *function) {
    if (!trial_was_covered(function)) covered[covered_count++] = function;
}

static uint64_t mix(uint64_t digest, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof digest) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done, size - done < 8 ? size - done : 8);
        digest ^= word;
        digest = next_random(&digest);
    }
    return digest;
}

uint64_t digest_of(tft_array a) {
    size_t size;
    MUST(tft_get_encoded_size(&size, a));
    char *bytes = malloc(size);
    MUST(tft_to_bytes(bytes, size, a));
    uint64_t digest = mix(0, bytes, size);
    free(bytes);
    return digest;
}

static void describe(const char *what, int number) {
    snprintf(call.description, sizeof call.description, "%s (%s), %s %d", row.function,
             current.name, what, number);
}

int trial_choose(const char *kind, int invalid, int count) {
    int choice = row.step - call.choices_passed;
    call.choices_passed += count;
    if (row.phase != ONE_ARGUMENT || choice < 0 || choice >= count) return AS_WRITTEN;
    describe(kind, choice);
    call.must_fail = choice < invalid;
    return choice;
}

int trial_choose_array(bool is_optional, int count) {
    if (row.phase == PLAIN && current.tries_arguments) row.steps[ALL_ARRAYS] = count - 1;
    return row.phase == ALL_ARRAYS ? row.step + 1 : trial_choose("array", !is_optional, count);
}

void trial_add_input(tft_array array, uint64_t digest) {
    call.inputs[call.input_count].array = array;
    if (row.phase == REPLAYED) {
        MUST(tft_clone(&call.inputs[call.input_count].spare, array, TFT_PRESERVE_FORMAT));
        MUST(tft_eval(call.inputs[call.input_count].spare));
    }
    call.inputs[call.input_count++].digest = digest;
}

tft_array *trial_array_output(bool is_unset) {
    call.outputs[call.output_count].array = UNTOUCHED;
    call.outputs[call.output_count].is_unset = is_unset;
    return &call.outputs[call.output_count++].array;
}

void *trial_memory(size_t size) {
    suspend_failures();
    void *block = call.blocks[call.block_count++] = malloc(size ? size : 1);
    resume_failures();
    return block;
}

void *trial_bytes_output(size_t size, bool is_opaque) {
    call.bytes[call.bytes_count].size = size;
    call.bytes[call.bytes_count].is_opaque = is_opaque;
    return call.bytes[call.bytes_count++].start = memset(trial_memory(size), MARK, size);
}

static void report_hang(int signal_number) {
    (void)signal_number;
    dprintf(STDOUT_FILENO, "%s: never returned\n", call.description);
    _exit(1);
}

void trial_begin(const char *function) {
    memset(&row, 0, sizeof row);
    row.function = function;
    row.steps[PLAIN] = 1;
    trial_note_covered(function);
    signal(SIGALRM, report_hang);
    alarm(PATIENCE_SECONDS);
}

bool trial_next(void) {
    static const char *const names[] = {"as written", "argument",   "every array",
                                        "replay",     "allocation", "allocations from"};
    for (row.step += row.has_begun; row.step >= row.steps[row.phase]; row.step = 0)
        if (++row.phase == DONE) return false;
    row.has_begun = true;
    memset(&call, 0, sizeof call);
    describe(names[row.phase], row.step);
    call.memory_before = memory_outstanding();
    (void)tft_set_num_threads(-12345);
    strcpy(call.earlier_error, tft_last_error());
    if (row.phase == REPLAYED) MUST(tft_capture_begin());
    int64_t first = row.step + 1;
    fail_allocations(first, row.phase == ONE_ALLOCATION          ? first
                            : row.phase == ALL_LATER_ALLOCATIONS ? INT64_MAX
                                                                 : 0);
    return true;
}

static void judge_failure(tft_status status) {
    bool starved = row.phase >= ONE_ALLOCATION;
    VERIFY(row.phase != PLAIN && row.phase != REPLAYED && (!starved || status == TFT_ERR_MEMORY),
           tft_last_error());
    VERIFY(strcmp(tft_last_error(), call.earlier_error) != 0, "it left no message");
    for (int i = 0; i < call.output_count; i++)
        VERIFY(call.outputs[i].array == UNTOUCHED, "it failed, but wrote a handle");
    for (int i = 0; i < call.bytes_count; i++) {
        size_t marked = 0;
        while (marked < call.bytes[i].size && call.bytes[i].start[marked] == MARK) marked++;
        VERIFY(marked == call.bytes[i].size, "it failed, but wrote its output");
    }
    for (int i = 0; i < call.input_count; i++)
        VERIFY(digest_of(call.inputs[i].array) == call.inputs[i].digest, "it changed an input");
}

static uint64_t digest_of_results(void) {
    uint64_t parts[3 * MOST_ITEMS];
    size_t count = 0;
    for (int i = 0; i < call.output_count; i++)
        if (!call.outputs[i].is_unset) parts[count++] = digest_of(call.outputs[i].array);
    for (int i = 0; i < call.bytes_count; i++)
        if (!call.bytes[i].is_opaque)
            parts[count++] = mix(0, call.bytes[i].start, call.bytes[i].size);
    for (int i = 0; i < call.input_count; i++) parts[count++] = digest_of(call.inputs[i].array);
    return mix(0, parts, count * sizeof parts[0]);
}

/* The call's arrays become those of the replay. */
static void judge_replay(void) {
    tft_array inputs[MOST_ITEMS], spares[MOST_ITEMS], outputs[MOST_ITEMS];
    int count = 0;
    for (int i = 0; i < call.input_count; i++) {
        inputs[i] = call.inputs[i].array;
        spares[i] = call.inputs[i].spare;
    }
    for (int i = 0; i < call.output_count; i++)
        if (!call.outputs[i].is_unset) outputs[count++] = call.outputs[i].array;
    if (!replay_from_file(outputs, count, call.input_count, inputs, spares, call.description))
        return;
    for (int i = 0; i < call.input_count; i++) {
        call.inputs[i].array = spares[i];
        call.inputs[i].spare = inputs[i];
    }
    for (int i = call.output_count - 1; i >= 0; i--)
        if (!call.outputs[i].is_unset) call.outputs[i].array = outputs[--count];
    bool is_folded = strcmp(row.function, "tft_batch_norm") == 0; /* which changes roundings */
    VERIFY(is_folded || digest_of_results() == row.digest, "it gave another result");
}

static void judge_success(int64_t allocations) {
    VERIFY(!call.must_fail, "it was accepted");
    if (row.phase == PLAIN) {
        row.digest = digest_of_results();
        row.steps[ONE_ARGUMENT] = current.tries_arguments ? call.choices_passed : 0;
        row.steps[ONE_ALLOCATION] = row.steps[ALL_LATER_ALLOCATIONS] = (int)allocations;
        row.steps[REPLAYED] = 1;
    } else if (row.phase == REPLAYED) {
        judge_replay();
    } else if (row.phase >= ONE_ALLOCATION) { /* it tried again, or did without */
        VERIFY(digest_of_results() == row.digest, "it gave another result");
        bool had_nothing = row.phase == ALL_LATER_ALLOCATIONS && row.step == 0;
        VERIFY(!had_nothing || call.output_count == 0, "it made a handle out of no memory");
    }
    for (int i = 0; i < call.output_count; i++) {
        if (call.outputs[i].array == UNTOUCHED) continue;
        tft_status status = tft_eval(call.outputs[i].array);
        VERIFY(status == TFT_OK || status == TFT_ERR_MEMORY, tft_last_error());
        tft_release(call.outputs[i].array);
    }
}

void trial_judge(tft_status status) {
    int64_t allocations = stop_failing();
    if (status == TFT_OK)
        judge_success(allocations);
    else
        judge_failure(status);
    for (int i = 0; i < call.input_count; i++) {
        tft_release(call.inputs[i].array);
        tft_release(call.inputs[i].spare);
    }
    for (int i = 0; i < call.block_count; i++) free(call.blocks[i]);
    VERIFY(memory_outstanding() == call.memory_before, "it leaked");
}
