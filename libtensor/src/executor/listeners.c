#include "executor/listeners.h"

#include <pthread.h>

atomic_int listener_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static listener *listeners;

void listeners_lock(void) { pthread_mutex_lock(&lock); }
void listeners_unlock(void) { pthread_mutex_unlock(&lock); }

/* The pointer to it, or the end of the list. */
static listener **link_to(const listener *l) {
    listener **link = &listeners;
    while (*link && *link != l) link = &(*link)->next;
    return link;
}

void listener_add(listener *l) {
    listeners_lock();
    listener **link = link_to(l);
    if (!*link) {
        l->next = NULL;
        *link = l;
        listener_count++;
    }
    listeners_unlock();
}

void listener_remove(listener *l) {
    listeners_lock();
    listener **link = link_to(l);
    if (*link) {
        *link = l->next;
        listener_count--;
    }
    listeners_unlock();
}

void listeners_tell(const command_report *report) {
    listeners_lock();
    for (listener *l = listeners; l; l = l->next) l->hear(l, report);
    listeners_unlock();
}

ON_LOAD void prepare_listeners_for_fork(void) {
    pthread_atfork(listeners_lock, listeners_unlock, listeners_unlock);
}
