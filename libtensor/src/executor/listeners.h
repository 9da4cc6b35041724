/* Those who are told of every command that succeeds, on any thread. */
#pragma once

#include "command/command.h"

typedef struct {
    const command *command;
    bool fell_back; /* whether the host ran it for a GPU */
    int64_t start, nanoseconds;
} command_report;

typedef struct listener {
    /* Called with the lock held, on the thread that submitted. It must not make arrays or use the
     * library's allocator, which may compute pending results and so submit. */
    void (*hear)(struct listener *self, const command_report *report);
    struct listener *next;
} listener;

/* The lock also guards whatever a listener records. */
void listeners_lock(void);
void listeners_unlock(void);

/* These take the lock. Each does nothing the second time. */
void listener_add(listener *l);
void listener_remove(listener *l);

void listeners_tell(const command_report *report);

extern atomic_int listener_count __attribute__((visibility("hidden")));

/* Relaxed: a command that races with listener_add() may go either way. */
static inline bool is_anyone_listening(void) {
    return atomic_load_explicit(&listener_count, memory_order_relaxed) > 0;
}
