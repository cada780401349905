/* corale_mpi.h, on any layout of ranks. */
#include "harness.h"

#include <corale_mpi.h>

#include <stdlib.h>
#include <string.h>

#define SUCCEEDS(call) ((call) == CORALE_OK ? (void)0 : fail(__FILE__, __LINE__, corale_error()))

enum { COUNT = 100003 };

static corale_team *team_of(MPI_Comm comm)
{
    corale_team *team = NULL;
    SUCCEEDS(corale_team_from_mpi(comm, &team));
    CHECK(corale_team_rank(team) == rank_in(comm) && corale_team_size(team) == size_of(comm));
    return team;
}

static void fill(int64_t *data, int64_t first)
{
    for (int i = 0; i < COUNT; i++)
        data[i] = first + i;
}

/* Of fill(rank + salt). */
static void expect_sum(const int64_t *sum, int64_t salt)
{
    for (int i = 0; i < COUNT; i++)
        CHECK(sum[i] == world_size * (world_size - 1) / 2 + world_size * (salt + i));
}

static corale_call sum_in_place(int64_t *data)
{
    return (corale_call){CORALE_ALLREDUCE, {CORALE_IN_PLACE}, {data, CORALE_INT64, COUNT}, CORALE_SUM};
}

static void a_team_outlives_its_communicator(void)
{
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed);
    corale_team *team = team_of(reversed);
    MPI_Comm_free(&reversed);
    int32_t own = world_rank;
    int32_t all[world_size];
    SUCCEEDS(corale_allgather(team, &own, all, 1, CORALE_INT32));
    for (int rank = 0; rank < world_size; rank++)
        CHECK(all[rank] == world_size - 1 - rank);
    for (int root = 0; root < world_size; root++) {
        SUCCEEDS(corale_scatter(team, all, &own, 1, CORALE_INT32, root));
        SUCCEEDS(corale_gather(team, &own, all, 1, CORALE_INT32, root));
        SUCCEEDS(corale_barrier(team));
        CHECK(own == world_rank && all[0] == world_size - 1);
    }
    corale_team_free(team);
}

static void shared_and_private_buffers_mix(void)
{
    corale_team *team = team_of(MPI_COMM_WORLD);
    void *shared = NULL;
    int64_t *private = allocate(COUNT, sizeof *private);
    SUCCEEDS(corale_alloc(COUNT * sizeof *private, &shared));
    for (int root = 0; root < world_size; root++) {
        int64_t *in = (world_rank + root) % 2 ? shared : private;
        int64_t *out = in == shared ? private : shared;
        fill(in, world_rank + root);
        SUCCEEDS(corale_allreduce(team, in, out, COUNT, CORALE_INT64, CORALE_SUM));
        expect_sum(out, root);
        SUCCEEDS(
            corale_reduce(team, world_rank == root ? CORALE_IN_PLACE : in, in, COUNT, CORALE_INT64, CORALE_SUM, root));
        SUCCEEDS(corale_bcast(team, in, COUNT, CORALE_INT64, root));
        expect_sum(in, root);
    }
    SUCCEEDS(corale_free(shared));
    free(private);
    corale_team_free(team);
}

/* 256 + 1 + 1 + ...: rounding to bf16 on the way would lose the ones, or round twice. */
static void bf16_is_rounded_once(void)
{
    enum { BF16_1 = 0x3f80, BF16_256 = 0x4380 }; /* from 256 on, a step of the last bit is 2 */
    corale_team *team = team_of(MPI_COMM_WORLD);
    uint16_t *data = allocate(COUNT, sizeof *data);
    int ones = (world_size - 1) / 2 * 2;
    for (int i = 0; i < COUNT; i++) {
        int turn = (world_rank + i) % world_size;
        data[i] = turn == 0 ? BF16_256 : turn <= ones ? BF16_1 : 0;
    }
    SUCCEEDS(corale_allreduce(team, CORALE_IN_PLACE, data, COUNT, CORALE_BF16, CORALE_SUM));
    for (int i = 0; i < COUNT; i++)
        CHECK(data[i] == BF16_256 + ones / 2);
    free(data);
    corale_team_free(team);
}

static void requests_start_in_any_order_and_outlive_the_team(void)
{
    enum { PERSISTENT = 3, REQUESTS };
    corale_team *team = team_of(MPI_COMM_WORLD);
    corale_request *requests[REQUESTS];
    int64_t(*data)[COUNT] = allocate(REQUESTS, sizeof *data);
    for (int i = 0; i < REQUESTS; i++) {
        corale_call call = sum_in_place(data[i]);
        fill(data[i], world_rank + i);
        SUCCEEDS((i < PERSISTENT ? corale_prepare : corale_start)(team, &call, &requests[i]));
    }
    corale_team_free(team);
    for (int i = 0; i < PERSISTENT; i++)
        SUCCEEDS(corale_restart(requests[(i + world_rank) % PERSISTENT]));
    for (bool complete = false; !complete;)
        SUCCEEDS(corale_test(requests[0], &complete));
    for (int i = 0; i < REQUESTS; i++) {
        SUCCEEDS(corale_wait(requests[i]));
        expect_sum(data[i], i);
        corale_request_free(requests[i]);
    }
    free(data);
}

static void blocks_of_any_size_are_offered(void)
{
    corale_team *team = team_of(MPI_COMM_WORLD);
    int64_t(*all)[COUNT] = allocate((size_t)world_size, sizeof *all);
    fill(all[world_rank], (int64_t)world_rank * COUNT);
    SUCCEEDS(corale_allgather(team, CORALE_IN_PLACE, all, COUNT, CORALE_INT64));
    for (int i = 0; i < world_size * COUNT; i++)
        CHECK(all[i / COUNT][i % COUNT] == i);
    free(all);
    corale_team_free(team);
}

static void bad_communicators_are_refused(void)
{
    corale_team *team = NULL;
    CHECK(corale_team_from_mpi(MPI_COMM_NULL, &team) == CORALE_ERR_ARGUMENT && !team);
    CHECK(strstr(corale_error(), "intracommunicator"));
    CHECK(corale_team_from_mpi(MPI_COMM_WORLD, NULL) == CORALE_ERR_ARGUMENT);
}

static void only_one_node_offers_alltoall(void)
{
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    corale_team *near = team_of(node);
    corale_team *world = team_of(MPI_COMM_WORLD);
    int32_t data[world_size];
    for (int rank = 0; rank < world_size; rank++)
        data[rank] = rank_in(node);
    CHECK(size_of(node) == world_size ||
          corale_alltoall(world, CORALE_IN_PLACE, data, 1, CORALE_INT32) == CORALE_ERR_UNSUPPORTED);
    SUCCEEDS(corale_barrier(world));
    SUCCEEDS(corale_alltoall(near, CORALE_IN_PLACE, data, 1, CORALE_INT32));
    for (int rank = 0; rank < size_of(node); rank++)
        CHECK(data[rank] == rank);
    corale_team_free(near);
    corale_team_free(world);
    MPI_Comm_free(&node);
}

static void a_timeout_ends_the_wait_for_another_node(void)
{
    int64_t value = 0;
    SUCCEEDS(corale_set("timeout", "0.05"));
    corale_team *team = team_of(MPI_COMM_WORLD);
    SUCCEEDS(corale_set("timeout", NULL));
    if (world_rank > 0) {
        CHECK(corale_bcast(team, &value, 1, CORALE_INT64, 0) == CORALE_ERR_TIMEOUT);
        CHECK(strstr(corale_error(), "bcast"));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    corale_team_free(team);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(a_team_outlives_its_communicator),
        SCENARIO(shared_and_private_buffers_mix),
        SCENARIO(bf16_is_rounded_once),
        SCENARIO(requests_start_in_any_order_and_outlive_the_team),
        SCENARIO(blocks_of_any_size_are_offered),
        SCENARIO(bad_communicators_are_refused),
        SCENARIO(only_one_node_offers_alltoall),
        SCENARIO(a_timeout_ends_the_wait_for_another_node),
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
