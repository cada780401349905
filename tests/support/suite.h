/* cmocka, with the headers that it needs. */
#pragma once

#include "shmem/base.h"
#include "support/job.h"
#include "support/random.h"

#include <corale_lab.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A test whose body runs on every rank of a job. */
#define JOB_TEST(name, ranks)                                                                                          \
    static rank_function name##_on_rank;                                                                               \
    TEST(name)                                                                                                         \
    {                                                                                                                  \
        assert_true(job_run(ranks, name##_on_rank, NULL));                                                             \
    }                                                                                                                  \
    static void name##_on_rank(struct member *self __attribute__((unused)))

/* The program's argument, if any, is a pattern for the tests to run. */
#define SUITE(...)                                                                                                     \
    int main(int argc, char **argv)                                                                                    \
    {                                                                                                                  \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                               \
        if (argc > 1)                                                                                                  \
            cmocka_set_test_filter(argv[1]);                                                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                              \
    }

struct seeds {
    uint64_t first, count;
};

/* The program's arguments, if any, replace the first seed and the number of seeds. */
#define SEEDED_SUITE(seeds, ...)                                                                                       \
    int main(int argc, char **argv)                                                                                    \
    {                                                                                                                  \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                               \
        (seeds).first = argc > 1 ? strtoull(argv[1], NULL, 10) : (seeds).first;                                        \
        (seeds).count = argc > 2 ? strtoull(argv[2], NULL, 10) : (seeds).count;                                        \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                              \
    }
