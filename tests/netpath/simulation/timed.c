/* Prints "collective,hosts,bytes,contender,microseconds" for one call of each size, from a common start until the
 * last host has finished. Folding takes no time, for any contender.
 *
 * usage: timed bcast|allreduce CONTENDER BYTES...
 *
 * The contender "corale" takes the leader settings from the environment. Any other is SMPI's own collective. */
#include "leader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECONDS_PER_CALL = 10, MOST_CALLS = 64 };

static double latest_end[MOST_CALLS];

static bool fold_nothing(const void *context, void *to, const char *const *sources, int count, size_t bytes)
{
    (void)context, (void)to, (void)sources, (void)count, (void)bytes;
    return true;
}

static void run(struct leader leader, bool ours, corale_collective collective, char *in, char *out, size_t bytes)
{
    struct tactics tactics = tactics_from_settings();
    struct route route = {collective, 0, bytes, collective == CORALE_BCAST ? 1 : sizeof(double), true};
    if (ours && route_choose(&route, leader.map, &tactics))
        leader_run(leader, &route, fold_nothing, out, route.segment);
    else if (collective == CORALE_BCAST)
        MPI_Bcast(out, (int)(bytes / sizeof(double)), MPI_DOUBLE, 0, MPI_COMM_WORLD);
    else
        MPI_Allreduce(in, out, (int)(bytes / sizeof(double)), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static double wait_for_turn(int call)
{
    double start = (call + 1) * SECONDS_PER_CALL;
    require(MPI_Wtime() < start, "a call ends within its turn");
    smpi_execute(start - MPI_Wtime());
    return MPI_Wtime();
}

int main(int argc, char **argv)
{
    enum { FIRST_SIZE = 3 };
    int hosts = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &hosts);
    require(argc > FIRST_SIZE && argc <= MOST_CALLS, "usage: timed bcast|allreduce CONTENDER BYTES...");
    corale_collective collective = strcmp(argv[1], "bcast") == 0 ? CORALE_BCAST : CORALE_ALLREDUCE;
    bool ours = strncmp(argv[2], "corale", strlen("corale")) == 0;
    struct leader leader = leader_create(hosts, tactics_from_settings().leader_radix);
    double first[2] = {0};
    run(leader, ours, collective, (char *)first, (char *)&first[1], sizeof *first); /* some set up at first use */

    for (int call = 0; call < argc - FIRST_SIZE; call++) {
        size_t bytes = strtoul(argv[FIRST_SIZE + call], NULL, 10);
        char *in = smpi_shared_malloc(2 * bytes, argv[FIRST_SIZE + call], call); /* never copied */
        double start = wait_for_turn(call);
        run(leader, ours, collective, in, in + bytes, bytes);
        latest_end[call] = MPI_Wtime() - start > latest_end[call] ? MPI_Wtime() - start : latest_end[call];
    }
    wait_for_turn(argc - FIRST_SIZE);
    for (int call = 0; leader.map->node == 0 && call < argc - FIRST_SIZE; call++)
        printf("%s,%d,%s,%s,%.2f\n", argv[1], hosts, argv[FIRST_SIZE + call], argv[2], latest_end[call] * 1e6);
    leader_free(leader);
    return MPI_Finalize();
}
