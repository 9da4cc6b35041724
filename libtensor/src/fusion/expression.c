#include "fusion/expression.h"

#include <string.h>

#include "core/overlap.h"
#include "core/recorder.h"
#include "executor/submit.h"
#include "fusion/acquire.h"
#include "fusion/reuse.h"
#include "program/composing.h"
#include "program/lowering.h"
#include "runtime/environment.h"
#include "runtime/status.h"

enum {
    MIN_DEFERRED_SIZE = 16384, /* smaller results stay in cache, so fusing would gain little */
    MOST_SLACK = 8, /* how much larger than what is read of it an input's storage may be */
};

static bool fusion_enabled;

ON_LOAD void read_fusion_setting(void) {
    fusion_enabled = environment_integer("TFTENSOR_FUSION", 0, 1, 1);
}

/* With the lock held. A broadcast operand is left to be stored, or it would be computed many times.
 */
static bool try_to_splice(expression *e, const view *operand, pending *source, int *value) {
    program *p = &e->program;
    const program *other = &source->program;
    if (operand->dtype != source->result.dtype ||
        shape_size(&other->shape) != shape_size(&p->shape) ||
        !is_all_of(operand, &source->result) || active_recorder())
        return false;
    view inputs[MAX_INPUTS];
    for (int i = 0; i < other->input_count; i++)
        if (!compose_views(&inputs[i], &other->inputs[i], &source->result, operand)) return false;
    *value = program_splice(p, other, inputs, MAX_INSTRUCTIONS - MAX_LOWERED,
                            MAX_INPUTS - (MAX_OPERANDS - 1));
    if (*value < 0) return false;
    for (int i = 0; i < other->input_count; i++) read_lock_add(&e->read_lock, inputs[i].storage);
    source->splices++;
    return true;
}

/* A result that is worth storing is spliced only if there is no room for it. */
static bool splice_if_pending(expression *e, const view *operand, int *value,
                              bool is_out_of_memory) {
    fusion_lock();
    pending *source = operand->storage->pending;
    bool spliced = source && (is_out_of_memory || !reuse_is_worth_storing(source)) &&
                   try_to_splice(e, operand, source, value);
    fusion_unlock();
    return spliced;
}

/* A number from the CPU goes to a GPU as a constant. */
static tft_status foreign_operand(expression *e, const view *operand, int *value) {
    cell number = {{0, 0}};
    TRY(view_check_beside(operand, e->device));
    TRY(acquire(operand, INSPECT));
    memcpy(&number, view_data(operand), (size_t)dtype_width(operand->dtype));
    *value = program_constant(&e->program, &number, operand->dtype);
    return TFT_OK;
}

tft_status expression_operand(expression *e, const view *operand, int *value) {
    if (UNLIKELY(view_device(operand) != e->device)) return foreign_operand(e, operand, value);
    if (operand->storage->pending) {
        if (splice_if_pending(e, operand, value, false)) return TFT_OK;
        tft_status status = acquire(operand, READ);
        if (status == TFT_ERR_MEMORY && splice_if_pending(e, operand, value, true)) return TFT_OK;
        TRY(status);
    }
    *value = program_load(&e->program, operand);
    return TFT_OK;
}

const program *expression_finish(expression *e, int value) {
    program_finish(&e->program, value);
    if (e->read_lock.count > 0) reuse_count_run(&e->program);
    return &e->program;
}

/* On a GPU it saves a launch at any size. It must not keep a large storage alive for the sake of a
 * small part of it. A capture needs every command in its turn, and fuses them itself. */
static bool is_worth_deferring(const program *p, const device *d) {
    int64_t size = shape_size(&p->shape);
    if ((d ? size == 0 || p->input_count == 0 : size < MIN_DEFERRED_SIZE) || !fusion_enabled ||
        active_recorder())
        return false;
    for (int i = 0; i < p->input_count; i++)
        if ((int64_t)p->inputs[i].storage->bytes / MOST_SLACK >
            size * dtype_width(p->inputs[i].dtype))
            return false;
    return true;
}

tft_status expression_result(view *out, expression *e, int value, axis_order order) {
    program *p = &e->program;
    program_finish(p, value);
    view_dense(out, &p->shape, program_dtype(p), order);
    if (UNLIKELY(e->device)) {
        TRY(device_check_usable(e->device));
        TRY(dtype_check_on(out->dtype, e->device));
    }
    if (is_worth_deferring(p, e->device)) TRY(pending_create(out, p));
    if (out->storage) return TFT_OK;
    if (e->read_lock.count > 0) reuse_count_run(p);
    TRY(storage_allocate(&out->storage, view_bytes(out), e->device));
    return view_keep_if(out, submit_map(p, out));
}

static tft_status copy_acquired(const view *target, const view *source) {
    program p;
    program_of_copy(&p, source, target->dtype);
    return submit_map(&p, target);
}

/* An input that is itself one of several outputs may be read after the others are written. */
static bool needs_copy(const program *p, int input, const view *targets) {
    bool is_output = false;
    for (int i = 0; i < p->output_count && p->output_count > 1; i++)
        is_output |= p->code[p->outputs[i]].kind == LOAD && p->code[p->outputs[i]].op == input;
    for (int i = 0; i < p->output_count; i++)
        if ((is_output ? views_may_overlap : write_disturbs)(&targets[i], &p->inputs[input]))
            return true;
    return false;
}

tft_status store_outputs(const view *targets, program *p) {
    if (view_size(targets) == 0) return TFT_OK;
    storage *copies[MAX_INPUTS];
    int count = 0;
    tft_status status = TFT_OK;
    for (int i = 0; i < p->input_count && status == TFT_OK; i++) {
        view *input = &p->inputs[i];
        if (!needs_copy(p, i, targets)) continue;
        status = view_replace_with_copy(input, input->dtype, view_device(targets), copy_acquired);
        if (status == TFT_OK) copies[count++] = input->storage;
    }
    if (status == TFT_OK) status = submit_map(p, targets);
    while (count > 0) storage_release(copies[--count]);
    return status;
}

tft_status expression_store(const view *target, expression *e, int value) {
    expression_finish(e, program_cast(&e->program, value, target->dtype));
    return store_outputs(target, &e->program);
}

void prepare_to_reduce(const view *operand, int passes) {
    if (!operand->storage->pending) return;
    fusion_lock();
    const pending *source = operand->storage->pending;
    bool stores = source && reuse_is_worth_storing_to_reduce(source, passes);
    fusion_unlock();
    if (stores) (void)acquire(operand, READ); /* if it fails, the reduction can do without */
}
