/* A program that never calls MPI_Init.
 *
 * usage: sessions [again]    With `again`, each of the three sessions ends before the next begins. */
#include "trial.h"

enum { SESSIONS = 3 };

static MPI_Session use_a_session(void)
{
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    CHECK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session) == MPI_SUCCESS);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "corale", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    trials_run_each(comm);
    for (uint64_t seed = 0; seed < 10; seed++)
        trial_run(&(struct plan){seed, ALLTOALL, .derived = true, .granule = 12, .granules = 2}, comm);
    MPI_Comm_free(&comm);
    return session;
}

int main(int argc, char **argv)
{
    (void)argv;
    MPI_Session sessions[SESSIONS];
    for (int i = 0; i < SESSIONS; i++) {
        sessions[i] = use_a_session();
        if (argc > 1)
            MPI_Session_finalize(&sessions[i]);
    }
    for (int i = 0; argc == 1 && i < SESSIONS; i++)
        MPI_Session_finalize(&sessions[i]);
    return 0;
}
