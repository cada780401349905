/* Calls that wait in a lane's queue, and advance whenever anything in the process waits. */
#pragma once

#include "core/lane.h"

struct corale_request {
    struct call call;
    struct corale_request *next;
    /* May be NULL. Runs on the thread that finished the call, and may free the request. */
    void (*completed)(struct corale_request *request, corale_status status);
    _Atomic bool running; /* kept only without `completed` */
    bool given;           /* it has posted early */
    corale_status status;
};

/* False, in a process that calls corale from one thread at a time, saves the lock. */
void requests_set_threaded(bool several);

/* Starts a measured call. It may complete at once. */
void request_start(struct lane *lane, struct corale_request *request);

/* One round over all lanes that have work. True if any got further. */
bool requests_advance(void);

extern struct agenda {
    struct lane *_Atomic busy; /* the lanes with a queue */
    bool entered;              /* stands in for the lock with one thread: a host's progress may come back in here */
} agenda;

/* If not, no other thread is at work on this one's lanes. */
INLINE bool requests_pending(void)
{
    return atomic_load_explicit(&agenda.busy, memory_order_acquire) != NULL;
}

/* Advances all requests, with the escalating wait on behalf of `lane`, until `done` says so. */
void requests_wait(struct lane *lane, bool (*done)(const void *subject), const void *subject);
/* Until the lane's queue is empty. */
void requests_finish(struct lane *lane);
