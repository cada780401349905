/* Where the bytes of an element lie. Data always moves as the packed stream of these bytes. */
#pragma once

#include "shmem/copy.h"

/* A stretch of the packed element, which ends where the next begins. An indexed type may have millions. */
struct part {
    ptrdiff_t offset;
    size_t start;
};

/* How a part's bytes lie, unless they are adjacent: in runs that are `stride` apart. */
struct spacing {
    size_t run; /* 0: the part is one run */
    ptrdiff_t stride;
    const corale_type *inner; /* lays out a run; NULL if its bytes are adjacent */
};

enum { BASIC_MIXED = CORALE_BASICS };

struct corale_type {
    size_t size;
    ptrdiff_t extent;
    ptrdiff_t low, high; /* an element's bytes lie in [low, high) */
    bool solid;          /* they are all of that range, in order */
    bool dense;          /* and the next element follows at once */
    bool plain;          /* dense and basic, and not a 16-bit float */
    uint8_t basic;       /* of all its data, or BASIC_MIXED */
    _Atomic int users;   /* 0: not counted, as its storage belongs to someone else */
    size_t runs;         /* of adjacent bytes in an element: at most that many */
    size_t part_count, part_room;
    struct part *parts;        /* and one more, whose start is the size */
    struct spacing *spacings;  /* one for each part; NULL if none has one */
    const corale_type *halves; /* if set, it lays out 16-bit floats that this type packs as fp32 */
};

INLINE bool is_spaced(const corale_type *type, size_t part)
{
    return type->spacings && type->spacings[part].run;
}

enum { FEW_FIELDS = 4 };

/* Room for a simple type. One that lasts no longer than a call can lie on the stack. */
struct type_storage {
    corale_type type;
    struct part parts[FEW_FIELDS + 1];
    struct spacing spacings[FEW_FIELDS];
};

extern const corale_type basic_types[CORALE_BASICS];

/* An empty type, to which up to `fields` can be added. It lies in `storage` if that is given and has room; no field's
 * type may then be counted. NULL: no memory. */
corale_type *type_open(struct type_storage *storage, size_t fields, ptrdiff_t extent) PRIVATE_API(type_open);
corale_status type_add(corale_type *type, const corale_field *field) PRIVATE_API(type_add);
/* Both of these. *type is NULL on failure. */
corale_status type_make(struct type_storage *storage, const corale_field *fields, size_t count, ptrdiff_t extent,
                        corale_type **type) PRIVATE_API(type_make);

void type_init_widened(corale_type *type, const corale_type *halves);

/* Both ignore NULL. */
void type_retain(const corale_type *type) PRIVATE_API(type_retain);
void type_release(const corale_type *type) PRIVATE_API(type_release);

/* Copy bytes [offset, offset + bytes) of the packed stream of the elements at `base`. */
void type_pack(const corale_type *type, const void *base, size_t offset, size_t bytes, void *packed)
    PRIVATE_API(type_pack);
void type_unpack(const corale_type *type, void *base, size_t offset, size_t bytes, const void *packed)
    PRIVATE_API(type_unpack);

/* Some elements in memory. */
struct block {
    char *base;
    size_t bytes;            /* packed */
    const corale_type *type; /* NULL if the bytes lie packed at `base` */
};

INLINE struct block block_of(const void *base, size_t count, const corale_type *type)
{
    if (LIKELY(type->plain))
        return (struct block){(char *)base, count * type->size, NULL};
    if (type->dense || (type->solid && count == 1))
        return (struct block){displace(base, type->low), count * type->size, NULL};
    return (struct block){(char *)base, count * type->size, type};
}

INLINE struct block block_of_bytes(const void *base, size_t bytes)
{
    return (struct block){(char *)base, bytes, NULL};
}

INLINE void block_read(const struct block *from, size_t offset, size_t bytes, void *to)
{
    if (UNLIKELY(from->type))
        type_pack(from->type, from->base, offset, bytes, to);
    else
        copy_bytes(to, displace(from->base, (ptrdiff_t)offset), bytes);
}

INLINE void block_write(const struct block *to, size_t offset, size_t bytes, const void *from)
{
    if (UNLIKELY(to->type))
        type_unpack(to->type, to->base, offset, bytes, from);
    else
        copy_bytes(displace(to->base, (ptrdiff_t)offset), from, bytes);
}

/* block_read of a block with a type, into whole lines that other cores hold. It writes them without fetching them. */
void block_read_to_far(struct block from, size_t offset, size_t bytes, char *to) PRIVATE_API(block_read_to_far);

void block_convert(struct block to, struct block from, size_t offset, size_t bytes) PRIVATE_API(block_convert);

/* The same range of both streams. Nothing happens if the two blocks are one. */
INLINE void block_copy(const struct block *to, const struct block *from, size_t offset, size_t bytes)
{
    if (to->base == from->base && to->type == from->type)
        return;
    if (UNLIKELY(from->type))
        block_convert(*to, *from, offset, bytes);
    else
        block_write(to, offset, bytes, displace(from->base, (ptrdiff_t)offset));
}
