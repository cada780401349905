#include "trial.h"

#include "buffer.h"
#include "folding.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ONLY(collective) (1U << (collective))

enum {
    REDUCE_SCATTERS = ONLY(REDUCE_SCATTER_BLOCK) | ONLY(REDUCE_SCATTER),
    REDUCTIONS = ONLY(REDUCE) | ONLY(ALLREDUCE) | REDUCE_SCATTERS | ONLY(SCAN) | ONLY(EXSCAN),
    GATHERS = ONLY(GATHER) | ONLY(GATHERV),
    SCATTERS = ONLY(SCATTER) | ONLY(SCATTERV),
    ALLGATHERS = ONLY(ALLGATHER) | ONLY(ALLGATHERV),
    ALLTOALLS = ONLY(ALLTOALL) | ONLY(ALLTOALLV) | ONLY(ALLTOALLW),
    TO_ROOT = GATHERS | ONLY(REDUCE),
    FROM_ROOT = SCATTERS | ONLY(BCAST),
    SCATTERED = ONLY(GATHERV) | ONLY(SCATTERV) | ONLY(ALLGATHERV) | ONLY(ALLTOALLV) | ONLY(ALLTOALLW),
    UNEVEN = SCATTERED | ONLY(REDUCE_SCATTER),
};

struct trial {
    struct plan plan;
    int rank, size;
    bool in_place; /* on this rank */
    uint64_t round;
    struct layout unit;
    struct buffer send, recv;
    struct arguments arguments;
    MPI_Request request;
};

static bool is(const struct plan *plan, unsigned collectives)
{
    return ONLY(plan->collective) & collectives;
}

struct plan plan_draw(uint64_t seed, int size, enum form form, int largest)
{
    static const int granules[] = {1, 1, 2, 6, 12, 24, 60};
    struct plan plan = {.seed = seed, .form = form};
    plan.collective = (enum collective)draw(&seed, COLLECTIVES);
    plan.root = draw(&seed, size);
    plan.in_place = draw(&seed, 3) == 0;
    plan.op = draw(&seed, 3) ? (enum op)draw(&seed, OPS) : OP_ORDERED;
    plan.unit = (enum unit)draw(&seed, is(&plan, REDUCTIONS) && plan.op < OP_COMMUTATIVE ? UNIT_BYTE : UNITS);
    plan.derived = draw(&seed, 3);
    /* Sizes are spread evenly over the powers of two. */
    int units = 1 + draw(&seed, 1 + (largest / 8 >> draw(&seed, 16)));
    plan.granule = draw(&seed, 20) ? granules[draw(&seed, COUNT_OF(granules))] : units;
    plan.granules = draw(&seed, 25) ? (units + plan.granule - 1) / plan.granule : 0;
    return plan;
}

static void describe(const struct trial *trial)
{
    const struct plan *plan = &trial->plan;
    doing("%s %s%s as rank %d of %d, root %d, op %d, %d x %d of unit %d%s, plan %" PRIu64, form_names[plan->form],
          collective_names[plan->collective], plan->in_place ? " in place" : "", trial->rank, trial->size, plan->root,
          plan->op, plan->granules, plan->granule, plan->unit, plan->derived ? " in derived types" : "", plan->seed);
}

/* What is the same for every receiver has one name. */
static int receiver_name(const struct plan *plan, int to)
{
    return is(plan, SCATTERS | ALLTOALLS | REDUCE_SCATTERS) ? to : 0;
}

/* Symmetric in an alltoall, as the in-place form demands. */
static size_t units_between(const struct plan *plan, int from, int to)
{
    int sender = is(plan, REDUCTIONS) ? 0 : from;
    int receiver = receiver_name(plan, to);
    uint64_t random =
        mix(plan->seed, plan->in_place ? (uint64_t)(sender + receiver) : mix((uint64_t)sender, (uint64_t)receiver));
    int granules = !is(plan, UNEVEN) ? plan->granules : draw(&random, 5) ? draw(&random, plan->granules + 1) : 0;
    return (size_t)granules * (size_t)plan->granule;
}

static uint8_t *message(const struct trial *trial, int from, int to)
{
    size_t words = units_between(&trial->plan, from, to) * trial->unit.size / sizeof(uint64_t) + 1;
    uint64_t key =
        mix(mix(trial->plan.seed, trial->round), mix((uint64_t)from, (uint64_t)receiver_name(&trial->plan, to)));
    uint64_t *data = allocate(words, sizeof *data);
    for (size_t i = 0; i < words; i++)
        data[i] = mix(key, i);
    return (uint8_t *)data;
}

/* NULL if this rank gets nothing. */
static uint8_t *folded(const struct trial *trial)
{
    const struct plan *plan = &trial->plan;
    int ranks = plan->collective == SCAN ? trial->rank + 1 : plan->collective == EXSCAN ? trial->rank : trial->size;
    uint8_t *result = NULL;
    for (int from = 0; from < ranks; from++) {
        uint8_t *operand = message(trial, from, trial->rank);
        if (result)
            fold(plan->op, trial->unit.size, result, operand, units_between(plan, 0, trial->rank) * trial->unit.size);
        free(result);
        result = operand;
    }
    return result;
}

/* ---- Which blocks each side has ---- */

static int blocks_sent(const struct trial *trial)
{
    const struct plan *plan = &trial->plan;
    if (plan->collective == BARRIER || (is(plan, FROM_ROOT) && trial->rank != plan->root))
        return 0;
    return is(plan, SCATTERS | ALLTOALLS | REDUCE_SCATTERS) ? trial->size : 1;
}

static int blocks_received(const struct trial *trial)
{
    const struct plan *plan = &trial->plan;
    if (plan->collective == BARRIER || (is(plan, TO_ROOT) && trial->rank != plan->root))
        return 0;
    return is(plan, GATHERS | ALLGATHERS | ALLTOALLS) ? trial->size : 1;
}

static int sender_of(const struct trial *trial, int block)
{
    return is(&trial->plan, FROM_ROOT) ? trial->plan.root : block;
}

/* Where the input lies. Where that is the receive buffer, a gather has it in this rank's own block. */
static struct buffer *input_of(struct trial *trial)
{
    const struct plan *plan = &trial->plan;
    return plan->collective == BCAST || (trial->in_place && !is(plan, SCATTERS)) ? &trial->recv : &trial->send;
}

static void make_buffer(struct trial *trial, struct buffer *buffer, int blocks, bool holds_input)
{
    const struct plan *plan = &trial->plan;
    bool reduces = is(plan, REDUCTIONS);
    size_t units[trial->size];
    for (int block = 0; block < trial->size; block++)
        units[block] = holds_input ? units_between(plan, trial->rank, block)
                                   : units_between(plan, sender_of(trial, block), trial->rank);
    uint64_t own = mix(plan->seed, 2 * (uint64_t)trial->rank + (buffer == &trial->send));
    struct shape shape = {.type_seed = reduces ? plan->seed : own,
                          .place_seed = own,
                          .unit = &trial->unit,
                          .granule = plan->derived && (!reduces || plan->op >= OP_COMMUTATIVE) ? plan->granule : 0,
                          .ranks = trial->size,
                          .blocks = blocks,
                          .units = units,
                          .scattered = is(plan, SCATTERED) && blocks > 1,
                          .typed = plan->collective == ALLTOALLW};
    buffer_create(buffer, &shape);
}

static void make_buffers(struct trial *trial)
{
    const struct plan *plan = &trial->plan;
    bool input_in_recv = input_of(trial) == &trial->recv;
    bool holds_all_input = input_in_recv && is(plan, REDUCE_SCATTERS);
    bool no_output = trial->in_place && is(plan, SCATTERS);
    make_buffer(trial, &trial->send, input_in_recv ? 0 : blocks_sent(trial), true);
    make_buffer(trial, &trial->recv,
                holds_all_input ? trial->size
                : no_output     ? 0
                                : blocks_received(trial),
                holds_all_input);

    struct arguments *arguments = &trial->arguments;
    arguments->send = trial->send.arguments;
    arguments->recv = trial->recv.arguments;
    if (is(plan, REDUCTIONS) && !input_in_recv) {
        arguments->recv = trial->send.arguments;
        arguments->recv.base = trial->recv.arguments.base;
    }
    if (trial->in_place)
        (no_output ? &arguments->recv : &arguments->send)->base = MPI_IN_PLACE;
}

/* ---- One round ---- */

static void write_input(struct trial *trial)
{
    struct buffer *input = input_of(trial);
    bool own_block = input == &trial->recv && is(&trial->plan, GATHERS | ALLGATHERS);
    for (int block = 0; block < blocks_sent(trial); block++) {
        uint8_t *data = message(trial, trial->rank, block);
        buffer_write(input, own_block ? trial->rank : block, data);
        free(data);
    }
}

static void expect_reduction(struct trial *trial)
{
    struct buffer *output = &trial->recv;
    uint8_t *result = folded(trial);
    bool shrinks = trial->in_place && is(&trial->plan, REDUCE_SCATTERS);
    if (shrinks || (!result && !trial->in_place))
        buffer_expect_any_data(output);
    if (result)
        buffer_expect_at_start(output, units_between(&trial->plan, 0, trial->rank) * trial->unit.size, result);
    free(result);
}

static void check(struct trial *trial)
{
    describe(trial);
    CHECK(MPI_Wait(&trial->request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    if (is(&trial->plan, REDUCTIONS) && trial->recv.blocks)
        expect_reduction(trial);
    for (int block = 0; !is(&trial->plan, REDUCTIONS) && block < trial->recv.blocks; block++) {
        uint8_t *data = message(trial, sender_of(trial, block), trial->rank);
        buffer_expect(&trial->recv, block, data);
        free(data);
    }
    CHECK(buffer_is_as_expected(&trial->recv));
    CHECK(buffer_is_as_expected(&trial->send));
}

static struct layout layout_of_unit(enum unit unit)
{
    const MPI_Datatype handles[] = {MPI_INT32_T, MPI_INT64_T, MPI_BYTE};
    return unit == UNIT_SHORT_INT ? layout_of_short_int() : layout_of_named(handles[unit]);
}

struct trial *trial_start(const struct plan *plan, MPI_Comm comm)
{
    struct trial *trial = allocate(1, sizeof *trial);
    *trial = (struct trial){.plan = *plan, .rank = rank_in(comm), .size = size_of(comm)};
    trial->in_place =
        plan->in_place && plan->collective > BCAST && (trial->rank == plan->root || !is(plan, TO_ROOT | FROM_ROOT));
    trial->unit = layout_of_unit(plan->unit);
    trial->arguments = (struct arguments){.collective = plan->collective, .root = plan->root, .comm = comm};
    describe(trial);
    make_buffers(trial);
    write_input(trial);
    if (is(plan, REDUCTIONS))
        trial->arguments.op = folding_open(plan->op, input_of(trial)->layouts);
    CHECK(issue(&trial->arguments, plan->form, &trial->request) == MPI_SUCCESS);
    if (plan->form == PERSISTENT)
        CHECK(MPI_Start(&trial->request) == MPI_SUCCESS);
    return trial;
}

void trial_finish(struct trial *trial)
{
    check(trial);
    if (trial->plan.form == PERSISTENT) {
        trial->round++;
        write_input(trial);
        CHECK(MPI_Start(&trial->request) == MPI_SUCCESS);
        check(trial);
        MPI_Request_free(&trial->request);
    }
    if (is(&trial->plan, REDUCTIONS))
        folding_close(trial->plan.op, trial->arguments.op);
    buffer_free(&trial->send);
    buffer_free(&trial->recv);
    layout_free(&trial->unit);
    free(trial);
}

void trials_run_each(MPI_Comm comm)
{
    for (enum collective collective = 0; collective < COLLECTIVES; collective++)
        for (int granules = 3; granules < 40000; granules += 35000) {
            struct plan plan = {.seed = collective, .collective = collective, .granule = 1, .granules = granules};
            plan.root = (int)collective % size_of(comm);
            trial_run(&plan, comm);
        }
}
