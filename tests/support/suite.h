/* cmocka, with the headers that it needs. */
#pragma once

#include "shmem/base.h"
#include "support/job.h"
#include "support/random.h"

#include <corale_lab.h>

#include <setjmp.h>
#include <stdarg.h>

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
