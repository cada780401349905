/* Nested types and their packed streams, against a list of the place of every byte. */
#include "core/type.h"
#include "support/suite.h"

#include <stdlib.h>

enum { MOST_BYTES = 4096, SPACE = 1 << 18, MOST_FIELDS = 7, ELEMENTS = 11 };

struct map {
    corale_type *made;
    const corale_type *type;
    ptrdiff_t extent;
    size_t bytes;
    ptrdiff_t places[MOST_BYTES];
};

static ptrdiff_t place_of(const struct map *map, size_t byte)
{
    return (ptrdiff_t)(byte / map->bytes) * map->extent + map->places[byte % map->bytes];
}

static struct map *basic_map(uint64_t *random)
{
    static const struct {
        corale_basic basic;
        size_t value_bytes, index_bytes;
        ptrdiff_t index_at, extent;
    } basics[] = {{CORALE_BASIC_UINT8, 1, 0, 0, 1},     {CORALE_BASIC_INT16, 2, 0, 0, 2},
                  {CORALE_BASIC_FLOAT, 4, 0, 0, 4},     {CORALE_BASIC_DOUBLE, 8, 0, 0, 8},
                  {CORALE_BASIC_INT16_INT, 2, 4, 4, 8}, {CORALE_BASIC_DOUBLE_INT, 8, 4, 8, 16}};
    size_t choice = below(random, COUNT_OF(basics));
    struct map *map = must_allocate(1, sizeof *map);
    map->type = corale_basic_type(basics[choice].basic);
    map->extent = basics[choice].extent;
    for (size_t i = 0; i < basics[choice].value_bytes; i++)
        map->places[map->bytes++] = (ptrdiff_t)i;
    for (size_t i = 0; i < basics[choice].index_bytes; i++)
        map->places[map->bytes++] = basics[choice].index_at + (ptrdiff_t)i;
    return map;
}

static void map_free(struct map *map)
{
    corale_type_free(map->made);
    free(map);
}

/* Half of the time `adjacent`, which the engine merges into longer runs. */
static ptrdiff_t distance(uint64_t *random, size_t adjacent)
{
    return one_in(random, 2) ? (ptrdiff_t)adjacent : (ptrdiff_t)below(random, 200) - 60;
}

static struct map *random_map(uint64_t *random, int depth)
{
    if (depth == 0)
        return basic_map(random);
    struct map *map = must_allocate(1, sizeof *map);
    struct map *inner[MOST_FIELDS];
    corale_field fields[MOST_FIELDS];
    size_t count = 1 + below(random, one_in(random, 4) ? MOST_FIELDS : 3);
    for (size_t f = 0; f < count; f++) {
        inner[f] = random_map(random, (int)below(random, (size_t)depth));
        size_t elements = any_magnitude(random, 3) + !one_in(random, 4);
        size_t run = elements * inner[f]->bytes;
        size_t blocks = one_in(random, 2) ? 1 : below(random, 5);
        fields[f] = (corale_field){inner[f]->type, elements, distance(random, map->bytes),
                                   map->bytes + blocks * run <= MOST_BYTES ? blocks : 0};
        fields[f].stride = distance(random, run);
        for (size_t block = 0; block < fields[f].blocks; block++)
            for (size_t byte = 0; byte < run; byte++)
                map->places[map->bytes++] =
                    fields[f].offset + (ptrdiff_t)block * fields[f].stride + place_of(inner[f], byte);
    }
    map->extent = distance(random, map->bytes);
    assert_int_equal(corale_type_create(fields, count, map->extent, &map->made), CORALE_OK);
    map->type = map->made;
    for (size_t f = 0; f < count; f++)
        map_free(inner[f]);
    return map;
}

/* Bytes of a type may overlap, so each is unpacked with the value that its place had when packed. */
static void check_range(const struct map *map, const char *source, char *target, size_t offset, size_t bytes)
{
    static char packed[ELEMENTS * MOST_BYTES + 1];
    packed[bytes] = 0;
    type_pack(map->type, source + SPACE / 2, offset, bytes, packed);
    type_unpack(map->type, target + SPACE / 2, offset, bytes, packed);
    assert_int_equal(packed[bytes], 0);
    for (size_t i = 0; i < bytes; i++) {
        ptrdiff_t place = SPACE / 2 + place_of(map, offset + i);
        if (packed[i] != source[place] || target[place] != source[place])
            fail_msg("byte %zu of the stream is wrong", offset + i);
    }
    for (size_t i = 0; i < bytes; i++)
        target[SPACE / 2 + place_of(map, offset + i)] = 0;
}

TEST(any_range_of_a_nested_type_packs_and_unpacks)
{
    static char source[SPACE];
    static char target[SPACE];
    static const char zeros[SPACE];
    for (size_t i = 0; i < SPACE; i++)
        source[i] = (char)(scramble(0, i) | 1);
    for (uint64_t seed = 0; seed < 4000; seed++) {
        uint64_t random = seed;
        struct map *map = random_map(&random, (int)(seed % 4));
        size_t total = ELEMENTS * map->bytes;
        assert_true(corale_type_size(map->type) == map->bytes && corale_type_extent(map->type) == map->extent);
        check_range(map, source, target, 0, total);
        for (int i = 0; i < 8; i++) {
            size_t offset = below(&random, total + 1);
            check_range(map, source, target, offset, any_magnitude(&random, total - offset));
        }
        map_free(map);
    }
    assert_memory_equal(target, zeros, SPACE);
}

TEST(a_type_too_large_for_the_address_space_is_refused)
{
    const corale_field fields[] = {
        {CORALE_DOUBLE, SIZE_MAX / 4, 0, 1, 0},
        {CORALE_DOUBLE, 1, 0, SIZE_MAX / 4, 0},
        {CORALE_DOUBLE, 1, PTRDIFF_MAX, 1, 0},
        {CORALE_DOUBLE, 1, 0, 4, PTRDIFF_MIN / 2},
    };
    corale_type *type = NULL;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        REQUIRE_ERROR(corale_type_create(&fields[i], 1, 8, &type), CORALE_ERR_ARGUMENT, "does not fit");
}

SUITE(cmocka_unit_test(any_range_of_a_nested_type_packs_and_unpacks),
      cmocka_unit_test(a_type_too_large_for_the_address_space_is_refused))
