/* Results that have not been computed yet. Each holds a whole program whose inputs all exist, so
 * computing or dropping one never leads to another, and never waits. */
#pragma once

#include "fusion/list.h"
#include "program/program.h"

typedef struct pending {
    view result; /* holds no reference: the storage owns this record */
    uint64_t running;
    int splices;       /* how many expressions have copied it */
    bool is_listed;    /* whether it counts among its inputs' watchers */
    bool is_snapshot;  /* a plain copy that nobody will write, and that can therefore be shared */
    const void *scope; /* the thread whose fuse scope it must not outlive, if any */
    list_entry in_scope, in_review;
    list_entry of_input[MAX_INPUTS]; /* among the readers of each storage, once */
    program program;                 /* holds a reference to each input */
} pending;

/* One lock guards all pending records, reader lists and read locks. */
void fusion_lock(void);
void fusion_unlock(void);

/* Storages that a running expression took over from pending results. The read lock holds a
 * reference to each and makes writers wait, since its thread may be reading them without the
 * program's knowing.
 */
typedef struct read_lock {
    int count;
    storage *storages[MAX_INPUTS];
    struct read_lock *next;
} read_lock;

/* With the lock held. */
void read_lock_add(read_lock *l, storage *s);

/* Without it. */
void read_lock_release(read_lock *l);

/* Whether code outside the library can write to it. */
static inline bool is_exposed(const storage *s) { return storage_is_shared(s) || s->exports > 0; }

/* Gives `result`, a dense view without storage, one that the program will fill, on the device of
 * its inputs. It leaves the view as it is if an input is exposed and this thread has made no
 * promise about that. */
tft_status pending_create(view *result, const program *p);

/* Computes the storage's data if that is pending. */
tft_status pending_compute(storage *s);

/* With the lock held. A thread claims a result in order to compute it, and others wait for that.
 * The claim retains its storage, and fails if that is already being freed. */
bool pending_is_claimed(const pending *p);
bool pending_claim(pending *p);

/* Without the lock. The first `stored` have been computed, and their records are freed. */
void pending_end_claims(pending *const *claimed, int count, int stored);

/* Returns once nothing deferred depends on the storage's present content. */
tft_status pending_flush_readers(storage *s);
