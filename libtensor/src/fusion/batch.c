#include "fusion/batch.h"

#include "executor/submit.h"
#include "fusion/reuse.h"
#include "runtime/status.h"

static bool are_alike(const view *a, const view *b) {
    return view_device(a) == view_device(b) && shape_equal(&a->shape, &b->shape) &&
           view_same_strides(a, b);
}

static bool try_to_merge(batch *b, const pending *p) {
    const pending *first = b->results[0];
    if (b->count == MAX_OUTPUTS || !are_alike(&p->result, &first->result)) return false;
    if (b->count == 1) {
        program_copy(&b->program, &first->program);
        b->values[0] = b->program.length - 1;
    }
    b->values[b->count] = program_splice(&b->program, &p->program, p->program.inputs,
                                         MAX_INSTRUCTIONS - 1, MAX_ARRAYS - (b->count + 1));
    return b->values[b->count] >= 0;
}

bool batch_add(batch *b, pending *p) {
    if (pending_is_claimed(p) || (b->count > 0 && !try_to_merge(b, p)) || !pending_claim(p))
        return false;
    b->results[b->count++] = p;
    return true;
}

/* Costly work that keeps being repeated is done once more, for all the results that hold it. They
 * read the same inputs. */
static void add_siblings(batch *b) {
    const program *p = &b->results[0]->program;
    uint16_t tag = reuse_find_repeated_work(p);
    for (int i = 0; tag && i < p->input_count; i++) {
        const list_entry *reader = p->inputs[i].storage->readers;
        for (int seen = 0; reader && seen < MOST_CANDIDATES; seen++, reader = reader->next)
            if (reuse_holds(&reader->owner->program, tag)) batch_add(b, reader->owner);
    }
}

/* Leaves in `stored` how many results, from the first on, it computed. */
static tft_status run(batch *b, int *stored) {
    view targets[MAX_OUTPUTS];
    TRY(storage_provide(b->results[0]->result.storage));
    int count = 1;
    failure earlier;
    if (b->count > 1) earlier = save_failure();
    while (count < b->count && storage_provide(b->results[count]->result.storage) == TFT_OK)
        count++;
    if (count < b->count) restore_failure(&earlier);
    for (int i = 0; i < count; i++) targets[i] = b->results[i]->result;
    if (count > 1) program_finish_outputs(&b->program, b->values, count);
    const program *p = count > 1 ? &b->program : &b->results[0]->program;
    reuse_count_run(p);
    TRY(submit_map(p, targets));
    *stored = count;
    return TFT_OK;
}

tft_status batch_compute(batch *b) {
    add_siblings(b);
    fusion_unlock();
    int stored = 0;
    tft_status status = run(b, &stored);
    pending_end_claims(b->results, b->count, stored);
    fusion_lock();
    return status;
}

tft_status compute_together(const tft_array *arrays, int count) {
    for (int first = 0; first < count; first++) {
        if (!arrays[first]->storage->pending) continue;
        batch b;
        b.count = 0;
        fusion_lock();
        for (int i = first; i < count && i - first < MOST_CANDIDATES; i++)
            if (arrays[i]->storage->pending) batch_add(&b, arrays[i]->storage->pending);
        tft_status status = b.count > 0 ? batch_compute(&b) : TFT_OK;
        fusion_unlock();
        TRY(status);
        TRY(pending_compute(arrays[first]->storage)); /* another thread may have claimed it */
    }
    return TFT_OK;
}
