/* v collectives. In one call, ranks whose blocks are all small take the brief path or only trays, while others stream
 * and swap large ones. */
#include "core/team.h"
#include "support/job.h"
#include "support/random.h"
#include "support/suite.h"

enum { MOST_RANKS = 18, LARGE = 256 * KIB, ROUNDS = 40 };

static unsigned char byte_of(int from, int to, size_t at, uint64_t seed)
{
    return (unsigned char)(seed + (uint64_t)(17 * from + 5 * to) + at % 251);
}

/* Only pairs of `heavy` ranks exchange large blocks. */
static void exchange(corale_team *team, uint64_t heavy, size_t small, uint64_t seed)
{
    static unsigned char send[MOST_RANKS * LARGE];
    static unsigned char recv[MOST_RANKS * LARGE];
    size_t counts[MOST_RANKS];
    ptrdiff_t offsets[MOST_RANKS];
    for (int other = 0; other < team->size; other++) {
        counts[other] = heavy >> team->rank & heavy >> other & 1 ? LARGE : small;
        offsets[other] = (ptrdiff_t)other * LARGE;
        for (size_t at = 0; at < counts[other]; at++)
            send[(size_t)offsets[other] + at] = byte_of(team->rank, other, at, seed);
    }
    REQUIRE_OK(corale_run(team, &(corale_call){CORALE_ALLTOALLV,
                                               {send, CORALE_BYTE, 0, counts, offsets},
                                               {recv, CORALE_BYTE, 0, counts, offsets}}));
    for (int other = 0; other < team->size; other++)
        for (size_t at = 0; at < counts[other]; at++)
            REQUIRE(recv[(size_t)offsets[other] + at] == byte_of(other, team->rank, at, seed));
}

static void mix_paths(struct member *self)
{
    static const size_t smalls[] = {0, 8, 2000, 2000, 8000, 16384, 16385};
    REQUIRE_OK(corale_set("timeout", "20"));
    REQUIRE_OK(corale_set("algorithm", self->size <= SLOTS ? "pairwise" : "trays"));
    corale_team *team = member_team(self);
    uint64_t random = (uint64_t)self->size;
    team->spends = *(const bool *)self->argument;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        if (round % 4 == 0) /* swapping rewinds the rings */
            exchange(team, UINT64_MAX, 0, round);
        exchange(team, round ? draw(&random) : 5, round ? PICK(&random, smalls) : 2000, round + 1);
    }
    corale_team_free(team);
}

TEST(an_alltoallv_is_exact_where_only_some_ranks_have_large_blocks)
{
    static const int sizes[] = {3, 4, 5, 8, 10, MOST_RANKS};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++)
        assert_true(job_run(sizes[i / 2], mix_paths, &(bool){i % 2}));
}

/* With a post for each block, it would run out of slots and time out. */
JOB_TEST(a_root_scatters_short_blocks_to_a_large_team_before_any_receiver_comes, 64)
{
    enum { RANKS = 64, BYTES = 8000 };
    static unsigned char send[RANKS * BYTES];
    unsigned char recv[BYTES];
    size_t counts[RANKS];
    ptrdiff_t offsets[RANKS];
    REQUIRE_OK(corale_set("timeout", "20"));
    corale_team *team = member_team(self);
    for (int rank = 0; rank < RANKS; rank++) {
        counts[rank] = BYTES - (size_t)rank;
        offsets[rank] = (ptrdiff_t)rank * BYTES;
        memset(send + offsets[rank], rank + 1, BYTES);
    }
    corale_call call = {
        CORALE_SCATTERV, {send, CORALE_BYTE, 0, counts, offsets}, {recv, CORALE_BYTE, counts[self->rank]}};
    REQUIRE_OK(corale_run(team, &call)); /* all vote on the ring */
    memset(recv, 0, sizeof recv);
    if (self->rank > 0)
        member_meet(self);
    REQUIRE_OK(corale_run(team, &call));
    if (self->rank == 0)
        member_meet(self);
    for (size_t at = 0; at < BYTES; at++)
        REQUIRE(recv[at] == (at < counts[self->rank] ? self->rank + 1 : 0));
    corale_team_free(team);
}

/* Rank 0 has nothing to do with the last group, which comes only once rank 0 has left all its calls. */
JOB_TEST(a_sparse_alltoallv_waits_for_no_distant_rank, 33)
{
    enum { RANKS = 33, CALLS = 20 };
    const ptrdiff_t offsets[RANKS] = {0};
    const size_t counts[RANKS] = {self->rank == 1, self->rank == 0};
    REQUIRE_OK(corale_set("timeout", "20"));
    corale_team *team = member_team(self);
    for (int i = 0; i < CALLS; i++) {
        int sent = i + self->rank;
        int received = -1;
        if (i == 1 && self->rank == RANKS - 1) /* in the first call, all vote on the ring */
            member_meet(self);
        REQUIRE_OK(corale_run(team, &(corale_call){CORALE_ALLTOALLV,
                                                   {&sent, CORALE_INT32, 0, counts, offsets},
                                                   {&received, CORALE_INT32, 0, counts, offsets}}));
        REQUIRE(received == (self->rank < 2 ? i + 1 - self->rank : -1));
    }
    if (self->rank < RANKS - 1)
        member_meet(self);
    corale_team_free(team);
}

SUITE(cmocka_unit_test(an_alltoallv_is_exact_where_only_some_ranks_have_large_blocks),
      cmocka_unit_test(a_root_scatters_short_blocks_to_a_large_team_before_any_receiver_comes),
      cmocka_unit_test(a_sparse_alltoallv_waits_for_no_distant_rank))
