/* Results that have not been computed yet. Each holds a whole program whose inputs all exist, so
 * computing or dropping one never leads to another, and never waits. */
#pragma once

#include "program/program.h"

/* A pending result's entry in the readers of one storage. */
typedef struct reader {
    struct pending *owner;
    struct reader *next, **link; /* link points at the pointer to this; NULL when unlisted */
} reader;

typedef struct pending {
    view result; /* holds no reference: the storage owns this record */
    uint64_t running;
    int splices;       /* how many expressions have copied it */
    bool is_snapshot;  /* a plain copy that nobody will write, and that can therefore be shared */
    const void *scope; /* the thread whose fuse scope it must not outlive, if any */
    reader in_scope, of_input[MAX_INPUTS];
    program program; /* holds a reference to each input */
} pending;

/* One lock guards all pending records, reader lists and loans. */
void fusion_lock(void);
void fusion_unlock(void);

/* Storages that a running expression took over from pending results. The loan holds a reference to
 * each and makes writers wait, since its thread may be reading them without the program's knowing.
 */
typedef struct loan {
    int count;
    storage *storages[MAX_INPUTS];
    struct loan *next;
} loan;

/* With the lock held. */
void loan_add(loan *l, storage *s);

/* Without it. */
void loan_end(loan *l);

/* Whether code outside the library can write to it. */
static inline bool is_exposed(const storage *s) { return storage_is_shared(s) || s->exports > 0; }

/* Gives `result`, a dense view without storage, one that the program will fill, on the device of
 * its inputs. It leaves the view as it is if an input is exposed and this thread has made no
 * promise about that. */
tft_status pending_create(view *result, const program *p);

/* Computes the storage's data if that is pending. */
tft_status pending_compute(storage *s);

/* Returns once nothing deferred depends on the storage's present content. */
tft_status pending_settle_readers(storage *s);

/* Notes that the program is about to run, for pending_is_worn(). */
void pending_note_run(const program *p);

/* Whether part of it has been computed often enough, inside other expressions, to be worth storing.
 */
bool pending_is_worn(const pending *p);
