/* Every way to copy, against memcpy. */
#include "shmem/copy.h"
#include "support/random.h"
#include "support/suite.h"

enum copier { PLAIN, TWICE, FROM_FAR, TO_FAR, REPLACING, PAST_CACHE, SPENDING, PAST_CACHE_SPENDING, COPIERS };
enum { LONG_COPY = 128 * KIB, LONGEST = LONG_COPY + 4 * LINE, MARGIN = 2 * LINE };

static void run_copier(enum copier copier, char *to, char *second, char *from, size_t bytes)
{
    if (copier == PAST_CACHE || copier == PAST_CACHE_SPENDING)
        copy_loops->past_cache(to, from, bytes, copier == PAST_CACHE_SPENDING);
    else if (copier == REPLACING)
        copy_loops->replacing(to, from, second, bytes);
    else if (copier == TWICE)
        copy_loops->twice(to, second, from, bytes);
    else if (copier == SPENDING)
        copy_loops->spending(to, from, bytes);
    else if (copier == PLAIN)
        copy_bytes(to, from, bytes);
    else
        copy_loops->pulling(to, from, bytes, copier == FROM_FAR ? from : to);
}

/* Spending may change the source, but only the part that is copied. */
static void check_copy(enum copier copier, size_t bytes, uint64_t *random)
{
    enum { TO, OTHER, FROM, RANGES };
    static char got[RANGES][LONGEST + MARGIN];
    static char expected[RANGES][LONGEST + MARGIN];
    size_t at[RANGES];
    for (int range = 0; range < RANGES; range++) {
        at[range] = below(random, LINE);
        for (size_t i = 0; i < bytes + MARGIN; i++)
            expected[range][i] = got[range][i] = (char)(draw(random) | 1);
    }
    run_copier(copier, got[TO] + at[TO], got[OTHER] + at[OTHER], got[FROM] + at[FROM], bytes);
    memcpy(expected[TO] + at[TO], expected[FROM] + at[FROM], bytes);
    if (copier == TWICE)
        memcpy(expected[OTHER] + at[OTHER], expected[FROM] + at[FROM], bytes);
    if (copier == REPLACING)
        memcpy(expected[FROM] + at[FROM], expected[OTHER] + at[OTHER], bytes);
    if (copier >= SPENDING)
        memcpy(got[FROM] + at[FROM], expected[FROM] + at[FROM], bytes);
    for (int range = 0; range < RANGES; range++)
        assert_memory_equal(got[range], expected[range], bytes + MARGIN);
}

static void check_all_copiers(void)
{
    static const size_t borders[] = {PULL_AHEAD, (size_t)3 * PULL_AHEAD, CLOSE_AHEAD, STRING_LEAST, LONG_COPY};
    uint64_t random = 1;
    for (enum copier copier = PLAIN; copier < COPIERS; copier++) {
        bool needs_a_line = copier == TWICE || copier == FROM_FAR || copier == TO_FAR || copier == SPENDING;
        for (size_t bytes = needs_a_line ? LINE : 0; bytes <= KIB; bytes++)
            check_copy(copier, bytes, &random);
        for (size_t i = 0; i < COUNT_OF(borders); i++)
            for (size_t bytes = borders[i] - LINE; bytes <= borders[i] + (size_t)4 * LINE; bytes += 5)
                check_copy(copier, bytes, &random);
    }
}

TEST(copies_of_any_length_and_alignment_are_exact)
{
    for (enum instruction_set set = SET_BASELINE; set <= cpu_widest_set(); set++) {
        copy_use(set);
        check_all_copiers();
    }
    copy_uses_strings = true;
    check_all_copiers();
}

SUITE(cmocka_unit_test(copies_of_any_length_and_alignment_are_exact))
