#include "layout.h"

#include <stdlib.h>

enum { DEEPEST = 3, MOST_BLOCKS = 12, DIMENSIONS = 3 };

/* Each constructor is called in its large-count form now and then, where the host has one. */
#if MPI_VERSION >= 4
#define CONSTRUCT(maker, name, narrow, wide)                                                                           \
    (draw((maker)->random, 3) ? MPI_Type_##name narrow : MPI_Type_##name##_c wide)
#else
#define CONSTRUCT(maker, name, narrow, wide) MPI_Type_##name narrow
#endif
#define CONSTRUCT_PLAIN(maker, name, ...) CONSTRUCT(maker, name, (__VA_ARGS__), (__VA_ARGS__))

struct maker {
    uint64_t *random;
    const struct layout *unit;
    int depth;
};

/* The same numbers in each width that a constructor may ask for. */
struct numbers {
    int ints[MOST_BLOCKS];
    MPI_Aint addresses[MOST_BLOCKS];
    MPI_Count counts[MOST_BLOCKS];
};

static void set(struct numbers *numbers, int index, ptrdiff_t value)
{
    numbers->ints[index] = (int)value;
    numbers->addresses[index] = value;
    numbers->counts[index] = value;
}

static struct layout blank(size_t room)
{
    return (struct layout){.derived = true, .places = allocate(room, sizeof(ptrdiff_t))};
}

static void append(struct layout *made, const struct layout *inner, ptrdiff_t offset, ptrdiff_t count)
{
    for (ptrdiff_t element = 0; element < count; element++)
        for (size_t i = 0; i < inner->size; i++)
            made->places[made->size++] = offset + element * inner->extent + inner->places[i];
}

/* The extent is the host's word: the standard leaves the padding to it. */
static struct layout measured(struct layout made)
{
    MPI_Aint lower = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(made.handle, &lower, &extent);
    made.extent = extent;
    for (size_t i = 0; i < made.size; i++) {
        made.low = i == 0 || made.places[i] < made.low ? made.places[i] : made.low;
        made.high = i == 0 || made.places[i] >= made.high ? made.places[i] + 1 : made.high;
    }
    return made;
}

struct layout layout_of_named(MPI_Datatype handle)
{
    int size = 0;
    MPI_Type_size(handle, &size);
    struct layout made = {.handle = handle, .size = (size_t)size, .places = blank((size_t)size).places};
    for (int i = 0; i < size; i++)
        made.places[i] = i;
    return measured(made);
}

struct layout layout_of_short_int(void)
{
    struct layout made = layout_of_named(MPI_SHORT_INT);
    for (size_t i = sizeof(short); i < made.size; i++)
        made.places[i] += (ptrdiff_t)(sizeof(int) - sizeof(short));
    return measured(made);
}

struct layout layout_copy(const struct layout *named)
{
    struct layout made = {.handle = named->handle, .places = blank(named->size).places};
    append(&made, named, 0, 1);
    return measured(made);
}

static int draw_divisor(const struct maker *maker, int number)
{
    int divisor = 1 + draw(maker->random, number < MOST_BLOCKS ? number : MOST_BLOCKS - 1);
    while (number % divisor)
        divisor--;
    return divisor;
}

/* ---- Constructors that arrange `copies` of `inner` ---- */

typedef void arranger(const struct maker *maker, const struct layout *inner, int copies, struct layout *made);

static void contiguous(const struct maker *maker, const struct layout *inner, int copies, struct layout *made)
{
    (void)maker;
    CONSTRUCT_PLAIN(maker, contiguous, copies, inner->handle, &made->handle);
    append(made, inner, 0, copies);
}

static void vector(const struct maker *maker, const struct layout *inner, int copies, struct layout *made)
{
    int length = draw_divisor(maker, copies);
    int blocks = copies / length;
    /* Open MPI 4.1 takes a stride of -1 for the extent. */
    int stride = draw(maker->random, 4) ? length + draw(maker->random, 3) : -length - 1;
    ptrdiff_t step = stride * inner->extent;
    if (draw(maker->random, 2)) {
        CONSTRUCT_PLAIN(maker, vector, blocks, length, stride, inner->handle, &made->handle);
    } else {
        step += (step < 0 ? -1L : 1L) * draw(maker->random, 6);
        CONSTRUCT_PLAIN(maker, create_hvector, blocks, length, step, inner->handle, &made->handle);
    }
    for (int block = 0; block < blocks; block++)
        append(made, inner, block * step, length);
}

/* Blocks lie in shuffled order, from a start that may be negative. Those of uneven length may be empty. */
static void indexed(const struct maker *maker, const struct layout *inner, int copies, struct layout *made)
{
    bool even = draw(maker->random, 2);
    bool in_bytes = draw(maker->random, 2);
    int blocks = even ? draw_divisor(maker, copies) : 1 + draw(maker->random, MOST_BLOCKS);
    int length = copies / blocks;
    struct numbers lengths = {0};
    struct numbers at = {0};
    int order[MOST_BLOCKS];
    for (int i = 0, left = copies; i < blocks; left -= lengths.ints[i++])
        set(&lengths, i, even ? length : i == blocks - 1 ? left : draw(maker->random, left + 1));
    shuffle(maker->random, order, blocks);
    for (int i = 0, next = draw(maker->random, 9) - 6; i < blocks; i++) {
        set(&at, order[i], next * (in_bytes ? inner->extent : 1));
        next += lengths.ints[order[i]] + draw(maker->random, 2);
    }
    for (int i = 0; i < blocks; i++)
        append(made, inner, at.addresses[i] * (in_bytes ? 1 : inner->extent), lengths.ints[i]);

    MPI_Datatype old = inner->handle;
    MPI_Datatype *out = &made->handle;
    if (even && in_bytes)
        CONSTRUCT(maker, create_hindexed_block, (blocks, length, at.addresses, old, out),
                  (blocks, length, at.counts, old, out));
    else if (even)
        CONSTRUCT(maker, create_indexed_block, (blocks, length, at.ints, old, out),
                  (blocks, length, at.counts, old, out));
    else if (in_bytes)
        CONSTRUCT(maker, create_hindexed, (blocks, lengths.ints, at.addresses, old, out),
                  (blocks, lengths.counts, at.counts, old, out));
    else
        CONSTRUCT(maker, indexed, (blocks, lengths.ints, at.ints, old, out),
                  (blocks, lengths.counts, at.counts, old, out));
}

/* In each dimension, `taken` indexes: runs of `run` from `start`, `period` apart. */
struct array {
    int dimensions;
    int order;
    struct numbers sizes, taken, starts;
    int runs[DIMENSIONS], periods[DIMENSIONS];
};

static struct array draw_array(const struct maker *maker, int copies)
{
    struct array array = {.dimensions = 1 + draw(maker->random, DIMENSIONS),
                          .order = draw(maker->random, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN};
    for (int d = 0; d < array.dimensions; copies /= array.taken.ints[d++]) {
        set(&array.taken, d, d == array.dimensions - 1 ? copies : draw_divisor(maker, copies));
        array.runs[d] = array.taken.ints[d];
    }
    return array;
}

static void append_array(struct layout *made, const struct layout *inner, int copies, const struct array *array)
{
    for (int copy = 0; copy < copies; copy++) {
        ptrdiff_t offset = 0;
        ptrdiff_t step = inner->extent;
        for (int i = 0, rest = copy; i < array->dimensions; i++) {
            int d = array->order == MPI_ORDER_FORTRAN ? i : array->dimensions - 1 - i;
            int index = rest % array->taken.ints[d];
            offset +=
                step * (array->starts.ints[d] + index / array->runs[d] * array->periods[d] + index % array->runs[d]);
            rest /= array->taken.ints[d];
            step *= array->sizes.ints[d];
        }
        append(made, inner, offset, 1);
    }
}

static void subarray(const struct maker *maker, const struct layout *inner, int copies, struct layout *made)
{
    struct array a = draw_array(maker, copies);
    for (int d = 0; d < a.dimensions; d++) {
        set(&a.starts, d, draw(maker->random, 2));
        set(&a.sizes, d, a.starts.ints[d] + a.taken.ints[d] + draw(maker->random, 2));
    }
    CONSTRUCT(maker, create_subarray,
              (a.dimensions, a.sizes.ints, a.taken.ints, a.starts.ints, a.order, inner->handle, &made->handle),
              (a.dimensions, a.sizes.counts, a.taken.counts, a.starts.counts, a.order, inner->handle, &made->handle));
    append_array(made, inner, copies, &a);
}

/* Each dimension ends with the last index that this process takes, so its last run is often cut short. */
static void darray(const struct maker *maker, const struct layout *inner, int copies, struct layout *made)
{
    static const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    struct array a = draw_array(maker, copies);
    int how[DIMENSIONS];
    int arguments[DIMENSIONS];
    int grid[DIMENSIONS];
    int size = 1;
    int rank = 0;
    for (int d = 0; d < a.dimensions; d++) {
        how[d] = kinds[draw(maker->random, 3)];
        grid[d] = how[d] == MPI_DISTRIBUTE_NONE ? 1 : 1 + draw(maker->random, 2);
        int coordinate = draw(maker->random, grid[d]);
        bool by_default = how[d] == MPI_DISTRIBUTE_NONE || draw(maker->random, 2);
        if (how[d] == MPI_DISTRIBUTE_CYCLIC)
            a.runs[d] = by_default ? 1 : 1 + draw(maker->random, 4);
        arguments[d] = by_default ? MPI_DISTRIBUTE_DFLT_DARG : a.runs[d];
        a.periods[d] = a.runs[d] * grid[d];
        set(&a.starts, d, (ptrdiff_t)coordinate * a.runs[d]);
        int last = a.taken.ints[d] - 1;
        int end = a.starts.ints[d] + last / a.runs[d] * a.periods[d] + last % a.runs[d] + 1;
        set(&a.sizes, d, how[d] == MPI_DISTRIBUTE_BLOCK && by_default ? a.periods[d] : end);
        size *= grid[d];
        rank = rank * grid[d] + coordinate;
    }
    CONSTRUCT(maker, create_darray,
              (size, rank, a.dimensions, a.sizes.ints, how, arguments, grid, a.order, inner->handle, &made->handle),
              (size, rank, a.dimensions, a.sizes.counts, how, arguments, grid, a.order, inner->handle, &made->handle));
    append_array(made, inner, copies, &a);
}

/* ---- Nesting them ---- */

static struct layout make(struct maker maker, int units);

static struct layout arranged(const struct maker *maker, int units)
{
    static arranger *const arrangers[] = {contiguous, vector, vector, indexed, indexed, subarray, darray};
    int divisor = draw_divisor(maker, units);
    int copies = maker->depth == 0 ? units : draw(maker->random, 2) ? divisor : units / divisor;
    struct layout inner = make(*maker, units / copies);
    struct layout made = blank(inner.size * (size_t)copies);
    arrangers[draw(maker->random, COUNT_OF(arrangers))](maker, &inner, copies, &made);
    layout_free(&inner);
    return made;
}

/* Up to three members of unrelated types, each below the one before or each above. */
static struct layout record(const struct maker *maker, int units)
{
    enum { MEMBERS = 3 };
    struct layout made = blank(maker->unit->size * (size_t)units);
    struct layout members[MEMBERS];
    MPI_Datatype types[MEMBERS];
    struct numbers lengths = {0};
    struct numbers at = {0};
    bool upwards = draw(maker->random, 2);
    int count = 0;
    for (ptrdiff_t edge = draw(maker->random, 32) - 16; units > 0; count++) {
        int share = count == MEMBERS - 1 ? units : 1 + draw(maker->random, units);
        int length = maker->depth == 0 ? share : draw_divisor(maker, share);
        const struct layout *member = &members[count];
        members[count] = make(*maker, share / length);
        types[count] = member->handle;
        ptrdiff_t span = length * member->extent + draw(maker->random, 3);
        set(&lengths, count, length);
        set(&at, count, (upwards ? edge : edge - span) - member->low);
        append(&made, member, at.addresses[count], length);
        edge += upwards ? span : -span;
        units -= share;
    }
    CONSTRUCT(maker, create_struct, (count, lengths.ints, at.addresses, types, &made.handle),
              (count, lengths.counts, at.counts, types, &made.handle));
    while (count > 0)
        layout_free(&members[--count]);
    return made;
}

static struct layout replaced(struct layout layout, MPI_Datatype handle)
{
    if (layout.derived)
        MPI_Type_free(&layout.handle);
    layout.handle = handle;
    layout.derived = true;
    return measured(layout);
}

static struct layout resized(const struct maker *maker, struct layout layout, int sign)
{
    MPI_Datatype handle = MPI_DATATYPE_NULL;
    ptrdiff_t lower = layout.low - draw(maker->random, 9);
    ptrdiff_t extent = layout.high - layout.low + 4L * draw(maker->random, 2);
    CONSTRUCT_PLAIN(maker, create_resized, layout.handle, lower, sign * extent, &handle);
    return replaced(layout, handle);
}

static struct layout duplicated(struct layout layout)
{
    MPI_Datatype handle = MPI_DATATYPE_NULL;
    MPI_Type_dup(layout.handle, &handle);
    return replaced(layout, handle);
}

static struct layout make(struct maker maker, int units)
{
    struct layout made;
    if (units == 1 && (maker.depth == 0 || draw(maker.random, 4))) {
        made = layout_copy(maker.unit);
    } else {
        maker.depth--;
        made = draw(maker.random, 5) ? arranged(&maker, units) : record(&maker, units);
    }
    made = measured(made);
    if (made.extent < made.high - made.low || draw(maker.random, 8) == 0)
        made = resized(&maker, made, 1);
    return draw(maker.random, 12) ? made : duplicated(made);
}

struct layout layout_draw(uint64_t *random, const struct layout *unit, int units)
{
    struct maker maker = {random, unit, 1 + draw(random, units > 100 ? 1 : DEEPEST)};
    struct layout made = make(maker, units);
    if (draw(random, 16) == 0)
        made = resized(&maker, made, -1);
    if (made.derived)
        MPI_Type_commit(&made.handle);
    return made;
}

void layout_free(struct layout *layout)
{
    if (layout->derived)
        MPI_Type_free(&layout->handle);
    free(layout->places);
}

void layout_pack(const struct layout *layout, const uint8_t *base, size_t count, uint8_t *packed)
{
    for (ptrdiff_t element = 0; element < (ptrdiff_t)count; element++)
        for (size_t i = 0; i < layout->size; i++)
            *packed++ = base[element * layout->extent + layout->places[i]];
}

void layout_unpack(const struct layout *layout, uint8_t *base, size_t count, const uint8_t *packed)
{
    for (ptrdiff_t element = 0; element < (ptrdiff_t)count; element++)
        for (size_t i = 0; i < layout->size; i++)
            base[element * layout->extent + layout->places[i]] = *packed++;
}
