/* The tally behind CORALE_REPORT. Thread-safe. */
#pragma once

#include "core/call.h"

/* Why a call goes to the host MPI. Except for invalid arguments, all ranks find the same. */
enum reason {
    REASON_NONE,
    REASON_NEW,
    REASON_INTERCOMM,
    REASON_NO_TEAM,
    REASON_ONE_PER_NODE,
    REASON_SPANS_NODES,
    REASON_OP,
    REASON_ARGUMENT,
    REASON_NO_LANE,
    REASON_PRELOAD,
    REASONS
};

enum form { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT, FORMS };

extern bool report_is_on;

/* Turns the tally on if the setting asks for it and `prints` says that this is world rank 0. */
void report_open(bool prints);
/* `algorithm` is NULL for a call that the host serves. */
COLD void report_count(corale_collective collective, enum form form, size_t bytes, const char *algorithm,
                       enum reason reason);

INLINE void report_served(const struct call *call, enum form form)
{
    if (UNLIKELY(report_is_on))
        report_count(call->collective, form, call->bytes, call_is_empty(call) ? "empty" : call->algorithm->name,
                     REASON_NONE);
}

INLINE void report_declined(corale_collective collective, enum form form, enum reason reason)
{
    if (UNLIKELY(report_is_on))
        report_count(collective, form, 0, NULL, reason);
}
