#include "core/reducer.h"

#include <stdalign.h>
#include <stdlib.h>

/* All sources pass over one batch while it is in the first-level cache. */
enum { BATCH_BYTES = 4 * KIB };

/* A CPU that reads ahead well needs long runs to do so. Others are helped by pulling, a little at a time. But a call of
 * a user op may be dear, as it is in Python. */
enum { PULLED_BATCH = KIB, USER_BATCH = 64 * KIB };

/* At least one. */
INLINE size_t whole_elements(const struct reducer *reducer, size_t bytes)
{
    return max_size(reducer_elements(reducer, bytes), 1) * reducer->element;
}

static void pull_sources(const char *const *sources, uint64_t far, size_t start, size_t bytes)
{
    for (; far; far &= far - 1)
        pull(sources[__builtin_ctzl(far)] + start, bytes);
}

/* With each source that it has used, it pulls `ahead` bytes of the next batch, if that is `far`: so lines keep
 * arriving while it computes. */
static void fold_batch(const struct reducer *reducer, char *to, const char *const *sources, int count, size_t at,
                       size_t bytes, uint64_t far, size_t ahead)
{
    alignas(LINE) char partial[BATCH_BYTES];
    size_t elements = reducer_elements(reducer, bytes);
    pull_sources(sources, far & 1, at + bytes, ahead);
    for (int i = 1; i < count; i++) {
        pull_sources(sources + i, (far >>= 1) & 1, at + bytes, ahead);
        reducer->combine(i == count - 1 ? to + at : partial, NULL, i == 1 ? sources[0] + at : partial, sources[i] + at,
                         elements, NULL);
    }
}

static void fold_builtin(const struct reducer *reducer, char *to, const char *const *sources, int count, size_t bytes)
{
    size_t batch = whole_elements(reducer, BATCH_BYTES);
    for (size_t at = 0; at < bytes; at += batch)
        fold_batch(reducer, to, sources, count, at, min_size(batch, bytes - at), 0, 0);
}

static void fold_halves(const struct reducer *reducer, char *to, const char *const *sources, int count, size_t bytes)
{
    const struct half_kernels *convert = kernels_halves(reducer->kernels, reducer->type->basic);
    combine_kernel *combine = reducer->kernels->combine[CORALE_BASIC_FLOAT][reducer->op.code];
    alignas(LINE) char partial[BATCH_BYTES];
    alignas(LINE) char operand[BATCH_BYTES];
    for (size_t at = 0; at < bytes; at += BATCH_BYTES / 2) {
        size_t elements = min_size(BATCH_BYTES / 2, bytes - at) / 2;
        convert->widen(partial, sources[0] + at, elements);
        for (int i = 1; i < count; i++) {
            convert->widen(operand, sources[i] + at, elements);
            combine(partial, NULL, partial, operand, elements, NULL);
        }
        convert->narrow(to + at, partial, elements);
    }
}

/* ---- User ops. The function wants elements as the type lays them out, and accumulates into its right operand. ---- */

enum { ON_STACK = 2 * (BATCH_BYTES + LINE) };

/* The reducer's element may be several of the type's. */
INLINE size_t op_count(const struct reducer *reducer, size_t bytes)
{
    return elements_in(bytes, reducer->type->size);
}

/* NULL: no memory. */
static char *workspace_of(const struct reducer *reducer, char *on_stack, size_t bytes)
{
    if (bytes <= ON_STACK)
        return on_stack;
    return scratch_fit(reducer->workspace, bytes) ? reducer->workspace->data : NULL;
}

/* Packed elements that lie as the type has them are folded where the result goes. An operand that is still to come may
 * lie there too, and is then set aside. */
static bool fold_user_packed(const struct reducer *reducer, char *to, const char *const *sources, int count,
                             size_t bytes)
{
    size_t batch = bytes <= USER_BATCH ? bytes : whole_elements(reducer, USER_BATCH);
    bool sets_aside = false;
    for (int i = 0; i < count - 1; i++)
        sets_aside |= sources[i] == to;
    alignas(LINE) char on_stack[ON_STACK];
    char *aside = workspace_of(reducer, on_stack, sets_aside ? batch : 0);
    if (!aside)
        return false;
    for (size_t at = 0; at < bytes; at += batch) {
        size_t length = min_size(batch, bytes - at);
        if (sets_aside)
            copy_bytes(aside, to + at, length);
        if (sources[count - 1] != to)
            copy_bytes(to + at, sources[count - 1] + at, length);
        for (int i = count - 2; i >= 0; i--)
            reducer->op.function(sources[i] == to ? aside : sources[i] + at, to + at, op_count(reducer, length),
                                 reducer->op.context);
    }
    return true;
}

static bool fold_user_unpacked(const struct reducer *reducer, char *to, const char *const *sources, int count,
                               size_t bytes)
{
    const corale_type *type = reducer->type;
    size_t spacing = (size_t)labs(type->extent);
    size_t footprint = (size_t)(type->high - type->low);
    /* Elements that interleave or overlap go one by one. */
    size_t batch = spacing >= footprint ? max_size(1, min_size(USER_BATCH / 4 / spacing, op_count(reducer, bytes))) : 1;
    /* An op may assign whole structs, with members at either end that the type leaves out. */
    size_t margin = min_size(spacing - min_size(spacing, footprint), USER_BATCH / 4);
    size_t room = round_up((batch - 1) * spacing + footprint + 2 * margin + LINE, LINE);
    alignas(LINE) char on_stack[ON_STACK];
    char *space = workspace_of(reducer, on_stack, 2 * room);
    if (!space)
        return false;
    ptrdiff_t lowest = type->low - (ptrdiff_t)margin + (type->extent < 0 ? (ptrdiff_t)(batch - 1) * type->extent : 0);
    char *right = displace(space, -(lowest & -(ptrdiff_t)LINE)); /* as aligned as a buffer of the user's */
    char *left = displace(right, (ptrdiff_t)room);

    for (size_t at = 0; at < bytes; at += batch * type->size) {
        size_t length = min_size(batch * type->size, bytes - at);
        type_unpack(type, right, 0, length, sources[count - 1] + at);
        for (int i = count - 2; i >= 0; i--) {
            if (!type->dense)
                type_unpack(type, left, 0, length, sources[i] + at);
            reducer->op.function(type->dense ? displace(sources[i] + at, -type->low) : left, right,
                                 op_count(reducer, length), reducer->op.context);
        }
        type_pack(type, right, 0, length, to + at);
    }
    return true;
}

/* ---- Any op ---- */

bool reducer_fold_many(const struct reducer *reducer, void *to, const char *const *sources, int count, size_t bytes)
{
    bool lies_packed = reducer->type->dense && reducer->type->low == 0;
    if (!reducer->combine)
        return (lies_packed ? fold_user_packed : fold_user_unpacked)(reducer, to, sources, count, bytes);
    (basic_is_half(reducer->type->basic) ? fold_halves : fold_builtin)(reducer, to, sources, count, bytes);
    return true;
}

bool reducer_fold_posts(const struct reducer *reducer, char *to, const char *const *sources, int count, size_t bytes,
                        uint64_t far, uint64_t echoes)
{
    if (count == 1) {
        copy_from_afar(to, sources[0], bytes, echoes);
        return true;
    }
    if (count == 2 && reducer->combine && echoes != 3 && far != 3) { /* the kernel does it all in one pass */
        reducer->combine(to, echoes ? (char *)sources[echoes >> 1] : NULL, sources[0], sources[1],
                         reducer_elements(reducer, bytes), far ? sources[far >> 1] : NULL);
        return true;
    }
    bool builtin = reducer->combine && !basic_is_half(reducer->type->basic);
    bool pulls = !uses_strings();
    size_t batch = whole_elements(reducer, !reducer->combine ? USER_BATCH : pulls ? PULLED_BATCH : BATCH_BYTES);
    const char *parts[count];
    pull_sources(sources, far, 0, min_size(pulls ? batch : PULLED_BATCH, bytes));
    for (size_t at = 0; at < bytes; at += batch) {
        size_t length = min_size(batch, bytes - at);
        size_t ahead = pulls ? min_size(batch, bytes - at - length) : 0;
        for (int i = 0; i < count; i++)
            parts[i] = sources[i] + at;
        if (builtin) {
            fold_batch(reducer, to, sources, count, at, length, far, ahead);
        } else {
            pull_sources(parts, far, length, ahead);
            if (!reducer_fold(reducer, to + at, parts, count, length))
                return false;
        }
        for (uint64_t left = echoes; left; left &= left - 1)
            copy_bytes((char *)parts[__builtin_ctzl(left)], to + at, length);
    }
    return true;
}
