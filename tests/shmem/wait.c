/* The stages of a wait, as far as they need no clock. */
#include "shmem/wait.h"
#include "support/suite.h"

static void count(void *calls)
{
    ++*(unsigned *)calls;
}

/* Each poll there costs a turn of all ranks, and a peer's send may be waiting for this rank's host. */
TEST(on_a_crowded_cpu_the_host_is_driven_at_every_second_poll)
{
    unsigned calls = 0;
    struct manners manners = {CROWDING_CPUS, count, &calls};
    struct waiter waiter = {0};
    unsigned polls = 0;
    while (waiter_spin(&waiter, &manners))
        assert_int_equal(calls, ++polls / 2);
    assert_true(calls > 0);
}

TEST(with_a_cpu_of_its_own_a_rank_only_polls_at_first)
{
    unsigned calls = 0;
    struct manners manners = {CROWDING_NONE, count, &calls};
    struct waiter waiter = {0};
    while (waiter_spin(&waiter, &manners))
        ;
    assert_true(calls == 0 && waiter.polls > 1);
}

TEST(a_sleeper_stays_up_once_its_bell_has_rung)
{
    for (int rings = 0; rings <= 1; rings++) {
        bell_t bell = 0;
        struct manners manners = {CROWDING_NONE};
        struct waiter waiter = {.sleep_at = 1};
        waiter_rest(&waiter, &manners, &bell);
        assert_true(waiter.armed && bell);
        if (rings)
            bell_ring(&bell);
        waiter_rest(&waiter, &manners, &bell);
        assert_true(waiter.armed == !rings && bell == !rings);
    }
}

SUITE(cmocka_unit_test(a_sleeper_stays_up_once_its_bell_has_rung),
      cmocka_unit_test(on_a_crowded_cpu_the_host_is_driven_at_every_second_poll),
      cmocka_unit_test(with_a_cpu_of_its_own_a_rank_only_polls_at_first))
