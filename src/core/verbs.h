/* The verbs that algorithms are written in. None of them waits, except in a brief call: one that cannot
 * finish returns false or NULL, and may be called again with the same arguments.
 *
 * The rules of the protocol:
 * 1. The two ends of a post agree on its step. A rank posts at most once in a step, in rising steps.
 * 2. A rank receives in rising steps, and releases a step when it has finished with all posts that it has received.
 * 3. A post's readers include all who receive it.
 * Then nothing deadlocks, since a writer only ever waits for the release of an earlier step. */
#pragma once

#include "core/verbs/offer.h"
#include "core/verbs/post.h"
#include "core/verbs/receive.h"
#include "core/verbs/segment.h"

/* A step function is a coroutine. Its locals do not survive an AWAIT: they are set before BEGIN, or live
 * in call->at. */
#define BEGIN(call)                                                                                                    \
    switch ((call)->at.resume) {                                                                                       \
    default:
#define AWAIT(call, condition)                                                                                         \
    do {                                                                                                               \
        (call)->at.resume = __LINE__;                                                                                  \
        __attribute__((fallthrough));                                                                                  \
    case __LINE__:                                                                                                     \
        if (!(condition))                                                                                              \
            return false;                                                                                              \
    } while (0)
#define END(call)                                                                                                      \
    }                                                                                                                  \
    return true
