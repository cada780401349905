/* The exploration of schedules finds each planted fault. */
#include "protocol/mutation.h"
#include "protocol/scenes.h"
#include "support/suite.h"

enum mutation mutation;

static void explore(struct member *self __attribute__((unused)))
{
    scenes_explore(1, mutation == UNHARMED ? 20 : 400);
}

TEST(the_copy_passes_with_no_fault_switched_on)
{
    mutation = UNHARMED;
    assert_true(job_run(1, explore, NULL));
}

TEST(a_post_published_without_release_is_found)
{
    mutation = WEAK_POST;
    assert_true(job_fails_saying(explore, "data race: rank * reads what"));
}

TEST(an_acknowledgement_without_release_is_found)
{
    mutation = WEAK_RELEASE;
    assert_true(job_fails_saying(explore, "data race"));
}

/* It is no race if the reader has seen a later post by the time it reads the new bytes. And it waits for ever
 * for a post that is gone. */
static bool overwriting_is_found(void)
{
    return job_fails_saying(explore, "data race") || job_fails_saying(explore, "wrong result") ||
           job_fails_saying(explore, "deadlock");
}

TEST(a_slot_reused_too_early_is_found)
{
    mutation = EARLY_SLOT;
    assert_true(overwriting_is_found());
}

TEST(a_ring_buffer_reused_too_early_is_found)
{
    mutation = EARLY_BUFFER;
    assert_true(overwriting_is_found());
}

TEST(an_early_post_taken_for_an_acknowledgement_is_found)
{
    mutation = EARLY_POST_TRUSTED;
    assert_true(overwriting_is_found());
}

SUITE(cmocka_unit_test(the_copy_passes_with_no_fault_switched_on),
      cmocka_unit_test(a_post_published_without_release_is_found),
      cmocka_unit_test(an_acknowledgement_without_release_is_found), cmocka_unit_test(a_slot_reused_too_early_is_found),
      cmocka_unit_test(a_ring_buffer_reused_too_early_is_found),
      cmocka_unit_test(an_early_post_taken_for_an_acknowledgement_is_found))
