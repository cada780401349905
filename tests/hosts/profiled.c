/* A program that is linked with tool.c as a shared library. */
#include "harness.h"
#include "tool.h"

static void a_linked_profiler_sees_the_calls(void)
{
    int before = tool_allreduces;
    check_sum(MPI_COMM_WORLD, 0);
    CHECK(tool_allreduces == before + 1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(a_linked_profiler_sees_the_calls)};
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
