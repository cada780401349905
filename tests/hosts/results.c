/* Calls on which other engines have given wrong results. Needs at least 2 ranks. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>

static void in_place_reductions_are_exact_over_several_pieces(void)
{
    enum { PIECE = 64 * KIB / sizeof(int32_t) };
    for (int pieces = 1; pieces <= 5; pieces++)
        for (int root = 0; root < world_size; root++) {
            struct plan plan = {.collective = root ? REDUCE : ALLREDUCE, .root = root, .in_place = true, .granule = 1};
            plan.granules = pieces * PIECE + root - 1;
            trial_run(&plan, MPI_COMM_WORLD);
        }
}

static void bcast_ints(bool strided_at_root)
{
    enum { COUNT = 1000000, GAP = -1 };
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    int stride = (world_rank == 0) == strided_at_root ? 2 : 1;
    int *data = allocate(2 * (size_t)COUNT, sizeof *data);
    for (int i = 0; i < 2 * COUNT; i++)
        data[i] = world_rank == 0 && i % stride == 0 && i / stride < COUNT ? i / stride : GAP;
    MPI_Bcast(data, stride == 2 ? 1 : COUNT, stride == 2 ? every_other : MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 2 * COUNT; i++)
        CHECK(data[i] == (i % stride == 0 && i / stride < COUNT ? i / stride : GAP));
    free(data);
    MPI_Type_free(&every_other);
}

static void bcast_converts_between_plain_and_strided(void)
{
    bcast_ints(false);
    bcast_ints(true);
}

static void one_rank_gathers_and_scatters_at_absolute_addresses(void)
{
    int pair[3] = {2 * world_rank, -1, 2 * world_rank + 1};
    int plain[2] = {pair[0], pair[2]};
    int all[2 * world_size];
    MPI_Aint addresses[2];
    MPI_Datatype absolute = MPI_DATATYPE_NULL;
    MPI_Get_address(&pair[0], &addresses[0]);
    MPI_Get_address(&pair[2], &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    bool odd_one = world_rank == 1;
    void *base = odd_one ? MPI_BOTTOM : plain;
    MPI_Gather(base, odd_one ? 1 : 2, odd_one ? absolute : MPI_INT, all, 2, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; world_rank == 0 && i < 2 * world_size; i++)
        CHECK(all[i]++ == i);
    MPI_Scatter(all, 2, MPI_INT, base, odd_one ? 1 : 2, odd_one ? absolute : MPI_INT, 0, MPI_COMM_WORLD);
    CHECK((odd_one ? pair[0] : plain[0]) == 2 * world_rank + 1 && (odd_one ? pair[2] : plain[1]) == 2 * world_rank + 2);
    CHECK(pair[1] == -1);
    MPI_Type_free(&absolute);
}

static void columns_that_interleave_transpose_a_matrix(void)
{
    enum { ROWS = 20001 };
    MPI_Datatype column = MPI_DATATYPE_NULL;
    MPI_Datatype narrow = MPI_DATATYPE_NULL;
    MPI_Type_vector(ROWS, 1, world_size, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, sizeof(int), &narrow);
    MPI_Type_commit(&narrow);
    int *matrix = allocate((size_t)world_size * ROWS, sizeof *matrix);
    for (int i = 0; i < world_size * ROWS; i++)
        matrix[i] = i * world_size + world_rank;
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, matrix, 1, narrow, MPI_COMM_WORLD);
    for (int i = 0; i < world_size * ROWS; i++)
        CHECK(matrix[i] == (i - i % world_size + world_rank) * world_size + i % world_size);
    free(matrix);
    MPI_Type_free(&narrow);
    MPI_Type_free(&column);
}

static void user_op_takes_elements_larger_than_a_piece(void)
{
    for (enum collective collective = REDUCE; collective <= EXSCAN; collective++) {
        /* Each type holds a quarter of the granule or more. */
        struct plan plan = {.seed = collective, .collective = collective, .root = 1, .op = OP_ORDERED};
        plan.unit = UNIT_INT64, plan.derived = true, plan.granule = 12 * 3001, plan.granules = 1;
        trial_run(&plan, MPI_COMM_WORLD);
    }
}

static void never_called(void *left, void *right, int *count, MPI_Datatype *type) /* NOLINT: MPI's signature */
{
    (void)left, (void)right, (void)count, (void)type;
}

/* Odd ranks give counts of an empty type, and even ranks none of a full one: Open MPI drops only the latter. */
static void empty_calls_need_no_buffers(void)
{
    MPI_Datatype empty = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Op_create(never_called, 0, &op);
    int counts[world_size];
    int offsets[world_size];
    MPI_Datatype types[world_size];
    char unused[2];
    for (enum collective collective = BCAST; collective < COLLECTIVES; collective++)
        for (int variant = 0; variant < 2; variant++) {
            bool reduces = collective >= REDUCE && collective <= EXSCAN;
            bool counted = variant && (reduces || world_rank % 2);
            for (int rank = 0; rank < world_size; rank++)
                counts[rank] = counted ? 3 : 0, offsets[rank] = 0, types[rank] = counted ? empty : MPI_INT;
            struct arguments arguments = {collective,
                                          {counted ? unused : NULL, types, counts, offsets},
                                          {counted ? unused + 1 : NULL, types, counts, offsets},
                                          op,
                                          1,
                                          MPI_COMM_WORLD};
            doing("%s, variant %d", collective_names[collective], variant);
            CHECK(issue(&arguments, BLOCKING, &request) == MPI_SUCCESS);
            check_sum(MPI_COMM_WORLD, variant);
        }
    MPI_Op_free(&op);
    MPI_Type_free(&empty);
}

struct matrix {
    unsigned a, b, c, d;
};

static struct matrix product(struct matrix l, struct matrix r)
{
    return (struct matrix){l.a * r.a + l.b * r.c, l.a * r.b + l.b * r.d, l.c * r.a + l.d * r.c, l.c * r.b + l.d * r.d};
}

static void multiply(void *left, void *right, int *count, MPI_Datatype *type) /* NOLINT: MPI's signature */
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((struct matrix *)right)[i] = product(((struct matrix *)left)[i], ((struct matrix *)right)[i]);
}

static struct matrix matrix_of(int rank)
{
    return (struct matrix){(unsigned)rank + 2, 1, (unsigned)rank * 3, 5};
}

static void matrices_multiply_in_rank_order(void)
{
    MPI_Comm shuffled = MPI_COMM_NULL;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, (int)(mix(1, (uint64_t)world_rank) % 100), &shuffled);
    MPI_Type_contiguous(4, MPI_UNSIGNED, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(multiply, 0, &op);
    struct matrix mine = matrix_of(rank_in(shuffled));
    struct matrix expected = matrix_of(0);
    for (int rank = 1; rank < world_size; rank++)
        expected = product(expected, matrix_of(rank));
    for (int root = 0; root < world_size; root++) {
        struct matrix result = {0};
        MPI_Reduce(&mine, &result, 1, type, op, root, shuffled);
        CHECK(rank_in(shuffled) != root || memcmp(&result, &expected, sizeof result) == 0);
    }
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, type, op, shuffled);
    CHECK(memcmp(&mine, &expected, sizeof mine) == 0);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Comm_free(&shuffled);
}

static void narrow_sums_wrap(void)
{
    enum { MOST = 130 };
    int16_t shorts[MOST];
    int8_t bytes[MOST];
    for (int count = 1; count <= MOST; count++) {
        for (int i = 0; i < count; i++)
            shorts[i] = 16384, bytes[i] = 64;
        MPI_Allreduce(MPI_IN_PLACE, shorts, count, MPI_SHORT, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, bytes, count, MPI_INT8_T, MPI_SUM, MPI_COMM_WORLD);
        for (int i = 0; i < count; i++)
            CHECK(shorts[i] == (int16_t)(16384 * world_size) && bytes[i] == (int8_t)(64 * world_size));
    }
}

static void float_sums_need_no_alignment(void)
{
    enum { LINE = 64 / sizeof(float), MOST = 30001 };
    static _Alignas(64) float in[MOST + LINE];
    static _Alignas(64) float out[MOST + LINE];
    int sum_of_ranks = world_size * (world_size - 1) / 2;
    for (int shift = 1; shift < LINE; shift++)
        for (int count = 37; count <= MOST; count += MOST - 37) {
            float *result = out + 1 + (shift + world_rank) % (LINE - 1);
            for (int i = 0; i < count; i++)
                in[shift + i] = (float)(i + world_rank);
            MPI_Allreduce(in + shift, result, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
            for (int i = 0; i < count; i++)
                CHECK(result[i] == (float)(i * world_size + sum_of_ranks));
        }
}

/* Each element has the three terms on other ranks, and its sum depends on their order. */
static void check_same_bits(MPI_Comm comm, int count)
{
    enum { ROUNDS = 8, MOST = 20000 };
    static const double terms[] = {1e16, 1, -1e16};
    static double sums[MOST];
    static double first[MOST];
    uint64_t random = (uint64_t)world_rank;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < count; i++)
            sums[i] = terms[(i + world_rank) % 3];
        sleep_ms(draw(&random, 2));
        MPI_Allreduce(MPI_IN_PLACE, sums, count, MPI_DOUBLE, MPI_SUM, comm);
        if (round == 0) {
            memcpy(first, sums, sizeof first);
            MPI_Bcast(first, count, MPI_DOUBLE, 0, comm);
        }
        CHECK(memcmp(sums, first, (size_t)count * sizeof *sums) == 0); /* NOLINT: the bits are the point */
    }
}

static void sums_have_the_same_bits_whoever_arrives_first(void)
{
    for (int size = 3; size <= world_size; size++) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, world_rank < size, 0, &comm);
        check_same_bits(comm, 3);
        check_same_bits(comm, 20000);
        MPI_Comm_free(&comm);
    }
}

static void shared_and_private_buffers_mix(void)
{
    enum { COUNT = 300001 };
    long *shared = NULL;
    long *private = allocate(COUNT, sizeof *private);
    MPI_Alloc_mem(COUNT * sizeof *shared, MPI_INFO_NULL, &shared);
    for (long round = 0; round < 4; round++) {
        long *in = (world_rank + round) % 2 ? shared : private;
        long *out = round > 1 ? in : in == shared ? private : shared;
        for (long i = 0; i < COUNT; i++)
            in[i] = i + round;
        MPI_Allreduce(in == out ? MPI_IN_PLACE : in, out, COUNT, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        for (long i = 0; i < COUNT; i++)
            CHECK(out[i] == (i + round) * world_size);
    }
    CHECK(MPI_Free_mem(shared) == MPI_SUCCESS);
    free(private);
}

static void an_op_that_does_not_commute_gets_whole_records(void)
{
    check_whole_records(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(an_op_that_does_not_commute_gets_whole_records),
        SCENARIO(in_place_reductions_are_exact_over_several_pieces),
        SCENARIO(bcast_converts_between_plain_and_strided),
        SCENARIO(one_rank_gathers_and_scatters_at_absolute_addresses),
        SCENARIO(columns_that_interleave_transpose_a_matrix),
        SCENARIO(user_op_takes_elements_larger_than_a_piece),
        SCENARIO(empty_calls_need_no_buffers),
        SCENARIO(matrices_multiply_in_rank_order),
        SCENARIO(narrow_sums_wrap),
        SCENARIO(float_sums_need_no_alignment),
        SCENARIO(sums_have_the_same_bits_whoever_arrives_first),
        SCENARIO(shared_and_private_buffers_mix),
    };
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios), MPI_THREAD_SINGLE);
}
