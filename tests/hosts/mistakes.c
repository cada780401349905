/* Programs that are wrong, and ranks that die: each must reach the error handler. Needs 3 ranks. */
#include "harness.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int handled_class;
static char handled_text[MPI_MAX_ERROR_STRING];

static void record(MPI_Comm *comm, int *code, ...) /* NOLINT: MPI's signature */
{
    int length = 0;
    (void)comm;
    MPI_Error_class(*code, &handled_class);
    MPI_Error_string(*code, handled_text, &length);
}

static MPI_Comm watched_copy(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(record, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    handled_text[0] = '\0';
    return comm;
}

static MPI_Comm used_copy(void)
{
    MPI_Comm comm = watched_copy();
    check_sum(comm, 0);
    return comm;
}

static void check_told(int code, const char *one, const char *other)
{
    doing("the handler got '%s'", handled_text);
    CHECK(code != MPI_SUCCESS && handled_class != MPI_SUCCESS);
    CHECK(strstr(handled_text, "corale: ") && strstr(handled_text, one) && strstr(handled_text, other));
}

/* A rank that only sends may learn of it in its next call. Other communicators go on. */
static void check_broken(MPI_Comm comm, int code, const char *one, const char *other)
{
    check_told(code != MPI_SUCCESS ? code : MPI_Barrier(comm), one, other);
    MPI_Comm_free(&comm);
    check_sum(MPI_COMM_WORLD, 0);
}

static void another_collective_is_named(void)
{
    MPI_Comm comm = used_copy();
    int value = 0;
    int code = world_rank == 1 ? MPI_Barrier(comm) : MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    check_broken(comm, code, "rank 1 called barrier", "allreduce");
}

static void another_op_is_named(void)
{
    MPI_Comm comm = used_copy();
    int value = 0;
    check_broken(comm, MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, world_rank == 2 ? MPI_MAX : MPI_SUM, comm),
                 "max", "sum");
}

static void another_root_is_named(void)
{
    MPI_Comm comm = used_copy();
    int value = 0;
    check_broken(comm, MPI_Bcast(&value, 1, MPI_INT, world_rank == 0, comm), "root 0", "root 1");
}

static void a_longer_message_is_refused_without_overrun(void)
{
    MPI_Comm comm = used_copy();
    char data[4000];
    memset(data, world_rank == 0, sizeof data);
    int code = MPI_Bcast(data, world_rank == 0 ? 4000 : 1000, MPI_BYTE, 0, comm);
    CHECK(world_rank == 0 || !memchr(data + 1000, 1, 3000));
    check_broken(comm, code, "4000", "1000");
}

static void invalid_arguments_get_the_hosts_own_error(void)
{
    MPI_Comm comm = used_copy();
    double value = 0;
    CHECK(MPI_Bcast(&value, 1, MPI_DOUBLE, world_size, comm) != MPI_SUCCESS && handled_class == MPI_ERR_ROOT);
    CHECK(MPI_Bcast(&value, -1, MPI_DOUBLE, 0, comm) != MPI_SUCCESS && handled_class == MPI_ERR_COUNT);
    CHECK(MPI_Bcast(&value, 1, MPI_DATATYPE_NULL, 0, comm) != MPI_SUCCESS && handled_class == MPI_ERR_TYPE);
    CHECK(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_BOR, comm) != MPI_SUCCESS &&
          handled_class == MPI_ERR_OP);
    check_sum(comm, 0);
    MPI_Comm_free(&comm);
}

/* ---- These need a particular route or setting ---- */

static void a_request_carries_its_mismatch(void)
{
    MPI_Comm comm = used_copy();
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    int value = 0;
    MPI_Comm_get_errhandler(comm, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler); /* where Open MPI 4 raises the errors of collective requests */
    MPI_Errhandler_free(&handler);
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, world_rank == 2 ? MPI_MAX : MPI_SUM, comm, &request);
    check_broken(comm, MPI_Wait(&request, MPI_STATUS_IGNORE), "max", "sum");
}

static void a_timeout_names_the_missing_rank(void)
{
    MPI_Comm comm = watched_copy();
    MPI_Barrier(comm);
    if (world_rank == 2) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        check_told(MPI_Barrier(comm), "timed out", "2 ha");
        MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
    }
    MPI_Comm_free(&comm);
}

static void check_shm_is_empty(void)
{
    DIR *directory = opendir("/dev/shm");
    CHECK(directory);
    for (const struct dirent *entry = NULL; (entry = readdir(directory));)
        CHECK(entry->d_name[0] == '.');
    closedir(directory);
}

/* No MPI can finalize after this. The launcher must not see rank 2 die, or it would end the job first. */
static void survivors_are_told_who_died(void)
{
    static char data[8 * MIB];
    MPI_Comm comm = used_copy();
    MPI_Allreduce(MPI_IN_PLACE, data, sizeof data, MPI_BYTE, MPI_BOR, comm);
    if (world_rank == 2) {
        timer_t timer = NULL;
        CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                           &timer) == 0);
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000000}, NULL);
    }
    int code = MPI_SUCCESS;
    while (code == MPI_SUCCESS)
        code = MPI_Allreduce(MPI_IN_PLACE, data, sizeof data, MPI_BYTE, MPI_BOR, comm);
    check_told(code, "rank 2 died", "allreduce");
    check_shm_is_empty();
    MPI_Sendrecv(NULL, 0, MPI_INT, 1 - world_rank, 0, NULL, 0, MPI_INT, 1 - world_rank, 0, comm, MPI_STATUS_IGNORE);
    fprintf(stderr, "both survivors were told\n");
    pause();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(another_collective_is_named),
        SCENARIO(another_op_is_named),
        SCENARIO(another_root_is_named),
        SCENARIO(a_longer_message_is_refused_without_overrun),
        SCENARIO(invalid_arguments_get_the_hosts_own_error),
        ON_REQUEST(a_request_carries_its_mismatch),
        ON_REQUEST(a_timeout_names_the_missing_rank),
        ON_REQUEST(survivors_are_told_who_died),
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
