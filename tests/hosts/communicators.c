/* The ways in which communicators come and go. Needs at least 3 ranks. */
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>

static void a_lone_rank_needs_no_peers(void)
{
    trials_run_each(MPI_COMM_SELF);
}

static void check_merged(MPI_Comm inter, bool high)
{
    int remote = 0;
    int sum = 1;
    int count = 0;
    MPI_Comm merged = MPI_COMM_NULL;
    MPI_Comm_remote_size(inter, &remote);
    MPI_Allreduce(&sum, &count, 1, MPI_INT, MPI_SUM, inter);
    CHECK(count == remote);
    MPI_Intercomm_merge(inter, high, &merged);
    trials_run_each(merged);
    MPI_Comm_free(&merged);
}

static void intercommunicators_go_to_the_host_until_merged(void)
{
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
    check_sum(half, 0);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world_rank % 2, 0, &inter);
    check_merged(inter, world_rank % 2 == 0);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static int sum_on_the_way_out(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key, (void)value, (void)state;
    check_sum(comm, 1);
    return MPI_SUCCESS;
}

/* Libraries flush in such callbacks. The next communicator, of another size, often gets the same handle. */
static void free_with_callbacks(bool with_request)
{
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_on_the_way_out, &key, NULL);
    for (int round = 0; round < 8; round++) {
        MPI_Comm comm = MPI_COMM_NULL;
        doing("round %d", round);
        MPI_Comm_split(MPI_COMM_WORLD, round % 2 && world_rank == 0, 0, &comm);
        if (round % 4 > 1)
            check_sum(comm, round);
        MPI_Comm_set_attr(comm, key, NULL);
        check_sum(comm, round);
        MPI_Request request = MPI_REQUEST_NULL;
        if (with_request && world_rank == 1)
            MPI_Irecv(NULL, 0, MPI_INT, rank_in(comm) + 1, 0, comm, &request);
        if (with_request && world_rank == 2)
            MPI_Send(NULL, 0, MPI_INT, rank_in(comm) - 1, 0, comm);
        MPI_Comm_free(&comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free_keyval(&key);
}

static void an_attribute_may_call_a_collective_as_its_communicator_is_freed(void)
{
    free_with_callbacks(false);
}

/* MPICH then runs the callback only in the wait. Intel MPI hangs if that makes its first allreduce. */
static void a_request_may_delay_such_a_callback(void)
{
    free_with_callbacks(true);
}

/* The list of MPI_COMM_SELF's attributes is half taken down by now, and a dup walks it. */
static int sum_on_the_world(MPI_Comm self, int key, void *value, void *state)
{
    MPI_Comm copy = MPI_COMM_NULL;
    check_sum(self, 0);
    MPI_Comm_dup(self, &copy);
    MPI_Comm_free(&copy);
    return sum_on_the_way_out(MPI_COMM_WORLD, key, value, state);
}

static void finalize_may_call_a_collective(void)
{
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_on_the_world, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

static void a_communicator_may_never_be_freed(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &world_size, (int[]){1}, 1, &comm);
    check_sum(comm, 0);
}

/* Each rank writes every world_size-th int. The hosts' two-phase I/O makes collective calls of its own. */
static void files_are_written_and_read_collectively(void)
{
    enum { COUNT = 5000 };
    static int data[COUNT];
    char path[256];
    MPI_File file = MPI_FILE_NULL;
    MPI_Datatype cyclic = MPI_DATATYPE_NULL;
    snprintf(path, sizeof path, "%s/collective", getenv("TMPDIR"));
    MPI_Type_vector(COUNT, 1, world_size, MPI_INT, &cyclic);
    MPI_Type_commit(&cyclic);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_set_view(file, world_rank * (MPI_Offset)sizeof(int), MPI_INT, cyclic, "native", MPI_INFO_NULL);
    for (int i = 0; i < COUNT; i++)
        data[i] = i * world_size + world_rank;
    MPI_File_write_all(file, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_set_view(file, (MPI_Offset)sizeof data * world_rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_all(file, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        CHECK(data[i] == world_rank * COUNT + i);
    MPI_File_close(&file);
    MPI_Type_free(&cyclic);
}

/* In Open MPI, a rank that finds the file long enough already leaves out a bcast that the others make. */
static void a_rank_may_be_late_to_preallocate_a_file(void)
{
    char path[256];
    MPI_File file = MPI_FILE_NULL;
    MPI_Offset size = 0;
    snprintf(path, sizeof path, "%s/preallocated", getenv("TMPDIR"));
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    sleep_ms(world_rank == world_size - 1 ? 100 : 0);
    MPI_File_preallocate(file, 4096);
    MPI_File_sync(file);
    MPI_File_get_size(file, &size);
    CHECK(size == 4096 && MPI_File_close(&file) == MPI_SUCCESS);
}

static void a_window_may_lie_in_allocated_memory(void)
{
    int *memory = NULL;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Alloc_mem(MIB, MPI_INFO_NULL, &memory);
    MPI_Win_create(memory, MIB, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&world_rank, 1, MPI_INT, (world_rank + 1) % world_size, 7, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK(memory[7] == (world_rank + world_size - 1) % world_size);
    MPI_Win_free(&window);
    MPI_Free_mem(memory);
}

/* The child runs this scenario too. */
static void spawned_ranks_join_their_parents(void)
{
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_get_parent(&inter);
    bool is_child = inter != MPI_COMM_NULL;
    char *program = realpath("/proc/self/exe", NULL);
    if (!is_child)
        MPI_Comm_spawn(program, (char *[]){(char *)__func__, NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter,
                       MPI_ERRCODES_IGNORE);
    free(program);
    check_merged(inter, is_child);
    MPI_Comm_disconnect(&inter);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(intercommunicators_go_to_the_host_until_merged),
        SCENARIO(finalize_may_call_a_collective),
        SCENARIO(a_lone_rank_needs_no_peers),
        SCENARIO(a_rank_may_be_late_to_preallocate_a_file),
        SCENARIO(a_communicator_may_never_be_freed),
        SCENARIO(files_are_written_and_read_collectively),
        SCENARIO(a_window_may_lie_in_allocated_memory),
        SCENARIO(an_attribute_may_call_a_collective_as_its_communicator_is_freed),
        ON_REQUEST(a_request_may_delay_such_a_callback),
        ON_REQUEST(spawned_ranks_join_their_parents),
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
