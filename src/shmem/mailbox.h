/* A rank's control block for one lane, as it lies in shared memory, and the operations on it.
 *
 * Only its owner writes a mailbox, the bell aside. Two pairs of operations order everything:
 *   post_publish -> post_arrived          whoever sees the sequence sees the post and its payload;
 *   mailbox_release -> mailbox_released   an owner who sees a post released may overwrite it, since the
 *                                         reader's loads came before its release store. */
#pragma once

#include "shmem/error.h"
#include "shmem/wait.h"

#include <stdalign.h>

enum { SLOTS = 8, POST_BYTES = 15 * LINE, POST_HEADER = 32, INLINE_BYTES = POST_BYTES - POST_HEADER };

/* A sequence is a call's number times this, plus a step's. It may wrap, so compare only with sequence_before. */
#define SEQUENCE_CALL ((UINT64_C(1) << 32) + 5)

/* A post's place is PLACE_INLINE, or a member's rank and an offset in that member's arena; and these flags. */
enum {
    PLACE_INLINE = 0,
    PLACE_AHEAD = 1,     /* the writer is calls ahead of a reader, or of its own queue */
    PLACE_LENT = 2,      /* the user's memory: read-only */
    PLACE_SPENDABLE = 4, /* each byte has one reader, who should spend it: see copy.h */
    PLACE_PARCEL = 8,    /* the buffer now belongs to the post's only reader */
    PLACE_OFFSET_SHIFT = 4,
    PLACE_RANK_SHIFT = 46,
};

struct post {
    alignas(LINE) _Atomic uint64_t sequence;
    uint64_t signature; /* with `bytes`, what call the writer is in */
    uint64_t bytes;
    uint64_t place;
    char payload[INLINE_BYTES];
};

/* The call that a rank is stuck in. It is written only after a long wait. */
struct notice {
    _Atomic uint64_t sequence;
    _Atomic uint64_t signature;
    _Atomic uint64_t bytes;
};

struct mailbox {
    alignas(LINE) _Atomic uint64_t released; /* the owner will read no post of an earlier sequence */
    alignas(LINE) bell_t bell;
    _Atomic uint64_t lease; /* changes when the owner closes the lane, and never changes back */
    struct notice notice;
    alignas(LINE) _Atomic int fault; /* a corale_status; set once, after the text */
    char fault_text[ERROR_TEXT_BYTES];
    struct post posts[SLOTS];
};

_Static_assert(sizeof(struct post) == POST_BYTES && sizeof(struct mailbox) == (size_t)8 * KIB, "no slack");
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "atomics must work between processes");

INLINE bool sequence_before(uint64_t earlier, uint64_t later)
{
    return (int64_t)(earlier - later) < 0;
}

/* Consecutive steps take consecutive slots, and the first steps of any SLOTS calls in a row all differ. A call of up to
 * five steps meets the previous call's slots only in its fourth, when it has usually heard from their readers. */
INLINE unsigned slot_of(uint64_t sequence)
{
    return (unsigned)(sequence % SLOTS);
}

INLINE struct post *post_at(struct mailbox *box, uint64_t sequence)
{
    return &box->posts[slot_of(sequence)];
}

INLINE bool post_is_inline(const struct post *post)
{
    return post->place <= (PLACE_INLINE | PLACE_AHEAD);
}

INLINE void post_publish(struct mailbox *box, struct post *post, uint64_t sequence)
{
    atomic_store_explicit(&post->sequence, sequence, memory_order_release);
    bell_ring(&box->bell);
}

/* Fetches a slot for writing. All of it, since one line that must still be fetched doubles the time of a post; those
 * that nobody has read cost nothing. */
INLINE void post_own(const struct post *post)
{
#pragma GCC unroll 15
    for (size_t line = 0; line < POST_BYTES; line += LINE)
        cpu_prefetch_for_write((const char *)post + line);
}

/* Starts fetching all lines of a small post at once, so that they arrive with its sequence. */
INLINE void post_expect(const struct post *post, size_t bytes)
{
    __builtin_prefetch(post);
    if (bytes <= INLINE_BYTES)
        for (size_t line = LINE; line < POST_HEADER + bytes; line += LINE)
            __builtin_prefetch((const char *)post + line);
}

INLINE bool post_arrived(const struct post *post, uint64_t sequence)
{
    return atomic_load_explicit(&post->sequence, memory_order_acquire) == sequence;
}

INLINE void mailbox_release(struct mailbox *box, uint64_t sequence)
{
    atomic_store_explicit(&box->released, sequence, memory_order_release);
    bell_ring(&box->bell);
}

INLINE uint64_t mailbox_released(const struct mailbox *box)
{
    return atomic_load_explicit(&box->released, memory_order_acquire);
}
