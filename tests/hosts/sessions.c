/* A program with three sessions.
 *
 * usage: sessions [again|later]
 * With `again`, each ends before the next begins. With `later`, they also come after MPI_Finalize. */
#include "trial.h"

#include <string.h>

enum { SESSIONS = 3 };

static void use(MPI_Comm comm)
{
    trials_run_each(comm);
    for (uint64_t seed = 0; seed < 100; seed++)
        trial_run(&(struct plan){seed, ALLTOALL, .derived = true, .granule = 12, .granules = 2}, comm);
}

static MPI_Session use_a_session(void)
{
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    CHECK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session) == MPI_SUCCESS);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "corale", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    use(comm);
    MPI_Comm_free(&comm);
    return session;
}

int main(int argc, char **argv)
{
    MPI_Session sessions[SESSIONS];
    if (argc > 1 && strcmp(argv[1], "later") == 0) {
        MPI_Init(NULL, NULL);
        MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
        if (world_rank == 0) /* the others meet their first derived type afterwards */
            use(MPI_COMM_SELF);
        MPI_Finalize();
    }
    for (int i = 0; i < SESSIONS; i++) {
        sessions[i] = use_a_session();
        if (argc > 1)
            MPI_Session_finalize(&sessions[i]);
    }
    for (int i = 0; argc == 1 && i < SESSIONS; i++)
        MPI_Session_finalize(&sessions[i]);
    return 0;
}
