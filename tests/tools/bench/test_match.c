/* Ratios divide only times that were taken at one line latency. */
#include "match.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define AT(line, time)                                                                                                 \
    {                                                                                                                  \
        .outcome = OUTCOME_TIMED, .median_ns = (time), .line_ns = (line)                                               \
    }
#define SERIES(...)                                                                                                    \
    {                                                                                                                  \
        (struct timing[]){__VA_ARGS__}, LENGTH_OF(((struct timing[]){__VA_ARGS__}))                                    \
    }

static void rounds_at_another_distance_do_not_count(void **state)
{
    (void)state;
    struct series series[] = {SERIES(AT(50, 200), AT(250, 900), AT(55, 220)), SERIES(AT(240, 300), AT(260, 300))};
    struct result results[2];
    assert_true(match_series(series, 2, results));
    assert_int_equal(results[0].rounds, 1);
    assert_int_equal(results[1].rounds, 2);
    assert_float_equal(results[1].ratio, 3, 0);
}

static void the_middle_round_stands_for_a_set_up(void **state)
{
    (void)state;
    struct series series[] = {SERIES(AT(50, 900), AT(52, 100), AT(51, 200))};
    struct result result;
    assert_true(match_series(series, 1, &result));
    assert_float_equal(result.timing.line_ns, 51, 0);
    assert_float_equal(result.timing.median_ns, 200, 0);
}

static void near_is_never_divided_by_far(void **state)
{
    (void)state;
    struct series series[] = {SERIES(AT(250, 900)), SERIES(AT(50, 100))};
    struct result results[2];
    assert_false(match_series(series, 2, results));
    assert_float_equal(results[1].ratio, 0, 0);
    assert_float_equal(results[1].timing.median_ns, 100, 0);
}

static void a_round_in_which_a_cpu_moved_does_not_count(void **state)
{
    (void)state;
    struct series series[] = {SERIES(AT(50, 200)), SERIES(AT(50, 100))};
    struct result results[2];
    series[1].at->moved = true;
    assert_false(match_series(series, 2, results));
    assert_float_equal(results[1].ratio, 0, 0);
}

static void a_wrong_result_outweighs_earlier_times(void **state)
{
    (void)state;
    struct series series[] = {SERIES(AT(50, 200)), SERIES(AT(50, 100), {OUTCOME_WRONG})};
    struct result results[2];
    assert_true(match_series(series, 2, results));
    assert_int_equal(results[1].timing.outcome, OUTCOME_WRONG);
    assert_float_equal(results[1].ratio, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_at_another_distance_do_not_count),
        cmocka_unit_test(the_middle_round_stands_for_a_set_up),
        cmocka_unit_test(near_is_never_divided_by_far),
        cmocka_unit_test(a_round_in_which_a_cpu_moved_does_not_count),
        cmocka_unit_test(a_wrong_result_outweighs_earlier_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
