/* Counts past 2^29 elements and 2^31 bytes. It needs 5 GiB of memory, so `meson test` leaves it out. */
#include "support/suite.h"

JOB_TEST(an_allreduce_of_over_2_to_the_29_ints_is_exact, 2)
{
    const size_t count = ((size_t)1 << 29) + 1;
    uint32_t *data = must_allocate(count, sizeof *data);
    corale_team *team = member_team(self);
    for (size_t i = 0; i < count; i++)
        data[i] = (uint32_t)i * (uint32_t)(self->rank + 1);
    REQUIRE_OK(corale_allreduce(team, CORALE_IN_PLACE, data, count, CORALE_UINT32, CORALE_SUM));
    for (size_t i = 0; i < count; i++)
        REQUIRE(data[i] == (uint32_t)i * 3);
    corale_team_free(team);
    free(data);
}

JOB_TEST(a_bcast_of_over_2_to_the_31_bytes_is_exact, 2)
{
    const size_t words = (size_t)1 << 28;
    uint64_t *data = must_allocate(words + 1, sizeof *data);
    corale_team *team = member_team(self);
    for (size_t i = 0; self->rank == 1 && i <= words; i++)
        data[i] = ~i;
    REQUIRE_OK(corale_bcast(team, data, words * sizeof *data + 1, CORALE_BYTE, 1));
    for (size_t i = 0; i < words; i++)
        REQUIRE(data[i] == ~i);
    REQUIRE(self->rank == 1 || data[words] == UINT8_MAX);
    corale_team_free(team);
    free(data);
}

SUITE(cmocka_unit_test(an_allreduce_of_over_2_to_the_29_ints_is_exact),
      cmocka_unit_test(a_bcast_of_over_2_to_the_31_bytes_is_exact))
