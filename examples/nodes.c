/* An MPI program that calls corale itself, on any number of nodes.
 *
 *   mpirun --host a:2,b:2 ./nodes
 */
#include <corale_mpi.h>

#include <stdint.h>
#include <stdio.h>

enum { COUNT = 100000 };

static void check(corale_status status)
{
    if (status != CORALE_OK) {
        fprintf(stderr, "nodes: %s\n", corale_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    corale_team *team = NULL;
    check(corale_team_from_mpi(MPI_COMM_WORLD, &team));

    static int64_t numbers[COUNT];
    for (int64_t i = 0; i < COUNT; i++)
        numbers[i] = (i + 1) * (corale_team_rank(team) + 1);
    check(corale_allreduce(team, CORALE_IN_PLACE, numbers, COUNT, CORALE_INT64, CORALE_SUM));
    printf("rank %d: the last sum is %lld\n", corale_team_rank(team), (long long)numbers[COUNT - 1]);

    corale_team_free(team);
    return MPI_Finalize();
}
