#include "core/request.h"

#include "core/drive.h"
#include "core/early.h"
#include "core/watch.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int entering; /* threads that wait for the lock: a polling one would keep taking it from them */
static bool threaded = true;
struct agenda agenda;

static void forget_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    entering = 0;
    agenda.busy = NULL;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

void requests_set_threaded(bool several)
{
    if (threaded != several)
        threaded = several;
}

INLINE bool try_enter(void)
{
    if (threaded)
        return !entering && pthread_mutex_trylock(&lock) == 0;
    return !agenda.entered && (agenda.entered = true);
}

INLINE void enter(void)
{
    if (!threaded) {
        agenda.entered = true;
    } else if (pthread_mutex_trylock(&lock) != 0) {
        entering++;
        pthread_mutex_lock(&lock);
        entering--;
    }
}

INLINE void leave(void)
{
    if (threaded)
        pthread_mutex_unlock(&lock);
    else
        agenda.entered = false;
}

INLINE bool is_over(struct corale_request *request)
{
    const struct lane *lane = request->call.lane;
    if (LIKELY(!lane_is_broken(lane)) && call_advance(&request->call)) {
        request->status = CORALE_OK;
        return true;
    }
    if (LIKELY(!lane_is_broken(lane)))
        return false;
    request->status = lane_failure(request->call.lane);
    return true;
}

/* Requests whose `completed` is due once the lock is free: a host may run the program's code in it. */
struct finished {
    struct corale_request *first, **end;
};

INLINE void complete(struct corale_request *request, struct finished *finished)
{
    if (request->completed) {
        *finished->end = request;
        finished->end = &request->next;
        request->next = NULL;
    } else {
        atomic_store_explicit(&request->running, false, memory_order_release);
    }
}

INLINE void leave_and_tell(const struct finished *finished)
{
    leave();
    for (struct corale_request *request = finished->first, *next; request; request = next) {
        next = request->next;
        request->completed(request, request->status);
    }
}

void request_start(struct lane *lane, struct corale_request *request)
{
    call_begin(lane, &request->call, false);
    request->next = NULL;
    request->given = false;
    request->status = CORALE_OK;
    atomic_store_explicit(&request->running, true, memory_order_relaxed);
    struct finished finished = {NULL, &finished.first};
    enter();
    if (call_is_empty(&request->call) || (!lane->first && is_over(request))) {
        complete(request, &finished);
    } else if (lane->first) {
        lane->last = lane->last->next = request;
        queue_post_early(lane);
    } else {
        lane->last = lane->first = request;
        lane->next = atomic_load_explicit(&agenda.busy, memory_order_relaxed);
        atomic_store_explicit(&agenda.busy, lane, memory_order_relaxed);
    }
    leave_and_tell(&finished);
}

/* A lane is not touched after its last request completes: its owner may free it at once. */
bool requests_advance(void)
{
    if (!requests_pending() || !try_enter())
        return false;
    bool moved = false;
    struct finished finished = {NULL, &finished.first};
    struct lane *previous = NULL;
    for (struct lane *lane = atomic_load_explicit(&agenda.busy, memory_order_relaxed); lane;) {
        struct corale_request *request = lane->first;
        struct lane *next = lane->next;
        unsigned moves = atomic_load_explicit(&lane->local->moves, memory_order_relaxed);
        if (!is_over(request)) {
            moved |= moves != atomic_load_explicit(&lane->local->moves, memory_order_relaxed);
            if (request->next)
                queue_post_early(lane);
            lane_watch(lane->local);
            previous = lane;
            lane = next;
            continue;
        }
        if (!(lane->first = request->next)) {
            if (previous)
                previous->next = next;
            else
                atomic_store_explicit(&agenda.busy, next, memory_order_release);
            lane = next;
        }
        complete(request, &finished);
        moved = true;
    }
    leave_and_tell(&finished);
    return moved;
}

void requests_wait(struct lane *lane, bool (*done)(const void *subject), const void *subject)
{
    struct waiter waiter = {0};
    while (!done(subject))
        if (requests_advance())
            waiter = (struct waiter){0};
        else if (!waiter_spin(&waiter, &lane->local->team->manners))
            lane_rest(lane->local, &waiter);
}

static bool queue_is_empty(const void *lane)
{
    enter();
    bool empty = !((const struct lane *)lane)->first;
    leave();
    return empty;
}

void requests_finish(struct lane *lane)
{
    requests_wait(lane, queue_is_empty, lane);
}
