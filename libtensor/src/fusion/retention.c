#include "fusion/retention.h"

#include "fusion/batch.h"
#include "runtime/status.h"

enum {
    NEWEST_READERS = 8, /* there can be very many, and computing one brings the next into view */
    BORROWED_SHARE = 4, /* a caller's memory counts for less, since its owner often holds it too */
};

/* How much more than its own size a result may keep alive, until memory runs short. */
static const double TOLERANCE = 1.25;

static list_entry *due;      /* to be computed now */
static list_entry *wasteful; /* to be computed if memory runs short */
static _Thread_local bool is_computing;

static bool is_only_retained(const storage *s) { return s->references <= s->watchers; }

/* The size of a caller's memory is not known, but it holds all that the view spans. */
static double bytes_behind(const view *v) {
    if (!v->storage->borrowed) return (double)v->storage->bytes;
    int64_t span = 1;
    for (int axis = 0; axis < v->shape.ndims; axis++)
        span += abs64(v->strides[axis]) * (v->shape.dims[axis] - 1);
    return (double)span * dtype_width(v->dtype) / BORROWED_SHARE;
}

/* The readers of retained storage answer for it in proportion to their own sizes. */
static double bytes_retained_by(const pending *p) {
    double kept = 0;
    for (int i = 0; i < p->program.input_count; i++) {
        const view *input = &p->program.inputs[i];
        if (p->of_input[i].link && is_only_retained(input->storage))
            kept +=
                bytes_behind(input) * (double)view_bytes(&p->result) / input->storage->reader_bytes;
    }
    return kept;
}

static void review_readers(const storage *s) {
    const list_entry *reader = s->readers;
    for (int i = 0; reader && i < NEWEST_READERS; i++, reader = reader->next) {
        pending *p = reader->owner;
        double kept = bytes_retained_by(p) - (double)sizeof *p,
               own = (double)view_bytes(&p->result);
        list_remove(&p->in_review);
        if (kept > own) list_add(kept > TOLERANCE * own ? &due : &wasteful, &p->in_review, p);
    }
}

static void move_first(list_entry **from, list_entry **to) {
    list_entry *entry = *from;
    list_remove(entry);
    list_add(to, entry, entry->owner);
}

/* With the lock held, which it drops meanwhile. It never waits, since the caller may hold a lock of
 * its own, such as Python's. It tells whether it computed anything. */
static bool compute_due(void) {
    /* Computing drops inputs, which leads back here. The loop below takes up what that finds. */
    if (is_computing || !due) return false;
    is_computing = true;
    failure earlier = save_failure(); /* nobody asked for this work, so nobody hears if it fails */
    bool computed = false;
    while (due) {
        batch b;
        b.count = 0;
        /* They go in one pass as far as they can, and stay among the wasteful if that fails. */
        while (due && (batch_add(&b, due->owner) || b.count == 0)) move_first(&due, &wasteful);
        if (b.count > 0) computed |= batch_compute(&b) == TFT_OK;
    }
    restore_failure(&earlier);
    is_computing = false;
    return computed;
}

static bool release_input(storage *s) {
    fusion_lock();
    bool is_input = s->watchers > 0; /* then this reference is not the last */
    if (is_input) {
        s->references--;
        if (is_only_retained(s)) review_readers(s);
        compute_due();
    }
    fusion_unlock();
    return is_input;
}

static bool reclaim(void) {
    if (is_computing) return false;
    fusion_lock();
    while (wasteful) move_first(&wasteful, &due);
    bool computed = compute_due();
    fusion_unlock();
    return computed;
}

const storage_hooks retention_hooks = {release_input, reclaim};
