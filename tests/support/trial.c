#include "support/trial.h"

#include "core/collectives.h"
#include "support/layout.h"
#include "support/random.h"
#include "support/require.h"

#include <corale_lab.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 2 * LINE, UNTOUCHED = 0xa5, LAYOUTS = 2 };

/* One side of a call. Rank r's block uses layouts[r % LAYOUTS] in an alltoallw, and otherwise the first. */
struct area {
    struct layout layouts[LAYOUTS];
    bool typed_by_rank;
    int blocks;
    size_t *counts;
    ptrdiff_t *offsets;
    ptrdiff_t *starts; /* in bytes from `origin` */
    const corale_type **types;
    size_t origin;
    size_t bytes;
    bool shared;
    char *memory;
    char *expected;
};

struct trial {
    struct question question;
    const struct arithmetic *arithmetic;
    int rank, size;
    uint64_t round;
    bool in_place;
    struct area send, recv;
    corale_call call;
};

static _Thread_local const char *current_label = "";

void trials_label(const char *label)
{
    current_label = label;
}

static bool is(const struct trial *trial, unsigned set)
{
    return is_one_of(trial->question.collective, set);
}

struct question question_random(uint64_t *random, int size, size_t most_bytes)
{
    struct question question = {.collective = (corale_collective)below(random, CORALE_COLLECTIVES)};
    question.root = (int)below(random, (size_t)size);
    question.arithmetic = (enum arithmetic_id)below(random, ARITHMETICS);
    question.in_place = one_in(random, 3);
    question.shared = one_in(random, 3);
    question.seed = draw(random);
    const struct arithmetic *arithmetic = &arithmetics[question.arithmetic];
    size_t most = most_bytes / corale_type_size(corale_basic_type(arithmetic->basic));
    if (is_one_of(question.collective, BLOCKWISE | REDUCE_SCATTERS))
        most /= (size_t)size;
    question.cells = one_in(random, 4) ? below(random, most + 1) : any_magnitude(random, most);
    if (arithmetic->code == CORALE_OP_USER && one_in(random, 2))
        question.group = max_size(question.cells / (1 + below(random, 3)), 1); /* often more than a post holds */
    else if (one_in(random, 2))
        question.group = 1 + below(random, 12);
    if (question.group)
        question.cells = round_up(question.cells, question.group);
    return question;
}

/* ---- Sizes and places ---- */

static size_t cells_between(const struct trial *trial, int from, int to)
{
    const struct question *question = &trial->question;
    if (!has_counts(question->collective))
        return question->cells;
    uint64_t a = is(trial, SCATTERS | REDUCE_SCATTERS) ? 0 : (uint64_t)from;
    uint64_t b = is(trial, GATHERS | ALLGATHERS) ? 0 : (uint64_t)to;
    /* In place, a pair of ranks swaps blocks of one size. */
    uint64_t random = scramble(question->seed, question->in_place ? (a + 1) * (b + 1) : a << 32 | b);
    size_t group = max_size(question->group, 1);
    return group * (one_in(&random, 3) ? question->cells / group : any_magnitude(&random, question->cells / group));
}

static struct layout pick_layout(const struct trial *trial, uint64_t *random)
{
    size_t cells = trial->question.group;
    /* A user op sees whole elements, so ranks must agree on their size. */
    bool fixed = trial->arithmetic->code == CORALE_OP_USER && is(trial, REDUCTIONS);
    if (cells == 0 || (!fixed && one_in(random, 3)))
        return layout_plain(trial->arithmetic->basic);
    if (!fixed)
        for (cells = 1 + below(random, cells); trial->question.group % cells;)
            cells--;
    return layout_random(random, trial->arithmetic->basic, cells);
}

static const struct layout *layout_for(const struct area *area, int block)
{
    return &area->layouts[area->typed_by_rank ? block % LAYOUTS : 0];
}

/* Uneven blocks get gaps between them, and sometimes lie in reverse order. */
static void arrange_blocks(const struct trial *trial, struct area *area, bool sending, uint64_t *random)
{
    bool loose = area->blocks > 1 && is(trial, UNEVEN);
    bool reversed = loose && one_in(random, 2);
    size_t reach = max_size(layout_reach(layout_for(area, 0)), layout_reach(layout_for(area, 1)));
    ptrdiff_t used = 0;
    for (int i = 0; i < area->blocks; i++) {
        int block = reversed ? area->blocks - 1 - i : i;
        const struct layout *layout = layout_for(area, block);
        int other = area->blocks > 1 ? block : trial->question.root;
        size_t cells = sending || is(trial, REDUCE_SCATTERS) ? cells_between(trial, trial->rank, other)
                                                             : cells_between(trial, other, trial->rank);
        ptrdiff_t span = (ptrdiff_t)(cells / layout->cells) * labs(layout->extent);
        area->counts[block] = cells / layout->cells;
        area->types[block] = layout->type;
        if (area->typed_by_rank) {
            area->offsets[block] = area->starts[block] = used + (layout->extent < 0 ? span : 0);
            used += span + 2 * (ptrdiff_t)reach;
        } else {
            area->offsets[block] = used / labs(layout->extent);
            area->starts[block] = area->offsets[block] * layout->extent;
            used += span + (loose && one_in(random, 2) ? labs(layout->extent) : 0);
        }
    }
    area->origin = GUARD + reach + (!area->typed_by_rank && area->layouts[0].extent < 0 ? (size_t)used : 0);
    area->bytes = 2 * (GUARD + reach) + (size_t)used;
}

static void area_create(const struct trial *trial, struct area *area, bool sending, bool blockwise,
                        uint64_t layout_seed)
{
    uint64_t random = scramble(trial->question.seed, 2 * (uint64_t)trial->rank + sending);
    size_t blocks = blockwise ? (size_t)trial->size : 1;
    *area = (struct area){.typed_by_rank = is(trial, ONLY(CORALE_ALLTOALLW)), .blocks = (int)blocks};
    for (int i = 0; i < LAYOUTS; i++)
        area->layouts[i] = pick_layout(trial, &layout_seed);
    area->counts = must_allocate(blocks, sizeof(size_t));
    area->offsets = must_allocate(blocks, sizeof(ptrdiff_t));
    area->starts = must_allocate(blocks, sizeof(ptrdiff_t));
    area->types = must_allocate(blocks, sizeof(void *));
    arrange_blocks(trial, area, sending, &random);
    area->origin += below(&random, LINE); /* off any alignment */
    area->shared = trial->question.shared && !one_in(&random, 3);
    area->expected = must_allocate(area->bytes, 1);
    if (area->shared)
        REQUIRE_OK(corale_alloc(area->bytes, (void **)&area->memory));
    else
        area->memory = must_allocate(area->bytes, 1);
}

static void area_free(struct area *area)
{
    for (int i = 0; i < LAYOUTS; i++)
        corale_type_free(area->layouts[i].made);
    free(area->counts);
    free(area->offsets);
    free(area->starts);
    free(area->types);
    free(area->expected);
    if (area->shared)
        REQUIRE_OK(corale_free(area->memory));
    else
        free(area->memory);
}

static corale_buffer buffer_of(const struct area *area, corale_collective collective)
{
    REQUIRE(area->types && area->counts);
    const corale_type *type = collective == CORALE_ALLTOALLW ? NULL : area->types[0];
    return (corale_buffer){
        area->memory + area->origin, type, area->counts[0], area->counts, area->offsets, area->types};
}

/* ---- The call ---- */

static void apply_user_op(const void *left, void *right, size_t count, void *context)
{
    const struct trial *trial = context;
    const struct layout *layout = &trial->recv.layouts[0];
    for (size_t i = 0; i < count * layout->cells; i++) {
        uint32_t a = 0;
        uint32_t b = 0;
        memcpy(&a, (const char *)left + layout_place(layout, i), sizeof a);
        memcpy(&b, (char *)right + layout_place(layout, i), sizeof b);
        b = (uint32_t)trial->arithmetic->combine(a, b);
        memcpy((char *)right + layout_place(layout, i), &b, sizeof b);
    }
}

struct trial *trial_create(const struct question *question, int rank, int size)
{
    struct trial *trial = must_allocate(1, sizeof *trial);
    *trial = (struct trial){*question, &arithmetics[question->arithmetic], rank, size};
    trial->in_place =
        question->in_place && question->collective > CORALE_BCAST && (rank == question->root || !is(trial, ROOTED));
    uint64_t layout_seed = scramble(~question->seed, (uint64_t)rank);
    area_create(trial, &trial->send, true, is(trial, SCATTERS | ALLTOALLS | REDUCE_SCATTERS), layout_seed);
    area_create(trial, &trial->recv, false, recv_has_blocks(question->collective),
                layout_seed + !is(trial, REDUCTIONS));
    corale_op op = trial->arithmetic->code == CORALE_OP_USER
                       ? corale_user_op(apply_user_op, trial, trial->arithmetic->commutative)
                       : corale_builtin_op(trial->arithmetic->code);
    trial->call = (corale_call){question->collective, buffer_of(&trial->send, question->collective),
                                buffer_of(&trial->recv, question->collective), op, question->root};
    if (trial->in_place)
        *(is(trial, SCATTERS) ? &trial->call.recv : &trial->call.send) = (corale_buffer){CORALE_IN_PLACE};
    return trial;
}

void trial_free(struct trial *trial)
{
    area_free(&trial->send);
    area_free(&trial->recv);
    free(trial);
}

/* ---- Contents ---- */

static cell operand(const struct trial *trial, int from, int to, size_t index)
{
    uint64_t stream = trial->question.seed + (trial->round << 56 ^ (uint64_t)from << 44 ^ (uint64_t)to << 32);
    return trial->arithmetic->operand(scramble(stream, index));
}

/* The fold of what `ranks` ranks from `from` have for `to`. */
static cell result(const struct trial *trial, int from, int ranks, int to, size_t index)
{
    const struct arithmetic *arithmetic = trial->arithmetic;
    cell folded = 0;
    for (int i = 0; i < ranks; i++) {
        cell next = operand(trial, from + i, to, index);
        next = arithmetic->widen ? arithmetic->widen(next) : next;
        folded = i ? arithmetic->combine(folded, next) : next;
    }
    return arithmetic->narrow ? arithmetic->narrow(folded) : folded;
}

static void expect_cells(const struct trial *trial, struct area *area, int block, size_t count, int from, int ranks,
                         int to)
{
    const struct layout *layout = layout_for(area, block);
    char *start = area->expected + area->origin + area->starts[block];
    for (size_t i = 0; ranks > 0 && i < count * layout->cells; i++) {
        cell value = result(trial, from, ranks, to, i);
        memcpy(start + layout_place(layout, i), &value, layout->cell_bytes);
    }
}

static void expect_input(struct trial *trial)
{
    bool in_recv = is(trial, ONLY(CORALE_BCAST)) || (trial->in_place && !is(trial, SCATTERS));
    struct area *area = in_recv ? &trial->recv : &trial->send;
    if (is(trial, ONLY(CORALE_BCAST)) && trial->rank != trial->question.root)
        return;
    for (int block = 0; block < area->blocks; block++)
        if (!is(trial, GATHERS | ALLGATHERS))
            expect_cells(trial, area, block, area->counts[block], trial->rank, 1, block);
        else if (!in_recv || block == trial->rank)
            expect_cells(trial, area, block, area->counts[block], trial->rank, 1, 0);
}

static void expect_output(struct trial *trial)
{
    struct area *area = &trial->recv;
    int rank = trial->rank;
    int root = trial->question.root;
    int to = is(trial, SCATTERS | ALLTOALLS | REDUCE_SCATTERS) ? rank : 0;
    if (is(trial, ONLY(CORALE_BARRIER)) || (is(trial, GATHERS | ONLY(CORALE_REDUCE)) && rank != root) ||
        (is(trial, SCATTERS) && trial->in_place))
        return;
    if (is(trial, REDUCTIONS))
        expect_cells(trial, area, 0, area->counts[to], 0,
                     is(trial, SCANS) ? rank + is(trial, ONLY(CORALE_SCAN)) : trial->size, to);
    else
        for (int block = 0; block < area->blocks; block++)
            expect_cells(trial, area, block, area->counts[block],
                         is(trial, SCATTERS | ONLY(CORALE_BCAST)) ? root : block, 1, to);
}

const corale_call *trial_load(struct trial *trial)
{
    trial->round++;
    memset(trial->send.expected, UNTOUCHED, trial->send.bytes);
    memset(trial->recv.expected, UNTOUCHED, trial->recv.bytes);
    expect_input(trial);
    memcpy(trial->send.memory, trial->send.expected, trial->send.bytes);
    memcpy(trial->recv.memory, trial->recv.expected, trial->recv.bytes);
    expect_output(trial);
    return &trial->call;
}

static void describe(const struct trial *trial)
{
    const struct question *question = &trial->question;
    doing("rank %d of %d, %s(%zu x %s, %s, root %d), group %zu%s%s, seed %" PRIx64 "; %s", trial->rank, trial->size,
          corale_collective_name(question->collective), question->cells, corale_basic_name(trial->arithmetic->basic),
          corale_op_name(trial->arithmetic->code), question->root, question->group,
          question->in_place ? ", in place" : "", question->shared ? ", shared" : "", question->seed, current_label);
}

static void check_area(const struct trial *trial, struct area *area, const char *name)
{
    if (memcmp(area->memory, area->expected, area->bytes) != 0) {
        size_t at = 0;
        while (area->memory[at] == area->expected[at])
            at++;
        describe(trial);
        GIVE_UP("wrong result: byte %td of `%s` is %02hhx, not %02hhx", (ptrdiff_t)(at - area->origin), name,
                area->memory[at], area->expected[at]);
    }
    memset(area->memory, 0, area->bytes);
}

void trial_check(struct trial *trial, corale_status status)
{
    if (status != CORALE_OK)
        describe(trial);
    REQUIRE_OK(status);
    check_area(trial, &trial->send, "send");
    check_area(trial, &trial->recv, "recv");
}

void trial_check_bounds(struct trial *trial)
{
    struct area *area = &trial->recv;
    for (int block = 0; block < area->blocks; block++) {
        const struct layout *layout = layout_for(area, block);
        for (size_t i = 0; i < area->counts[block] * layout->cells; i++) {
            ptrdiff_t at = (ptrdiff_t)area->origin + area->starts[block] + layout_place(layout, i);
            memcpy(area->expected + at, area->memory + at, layout->cell_bytes);
        }
    }
    trial_check(trial, CORALE_OK);
}

void trial_run(corale_team *team, const struct question *question)
{
    struct trial *trial = trial_create(question, corale_team_rank(team), corale_team_size(team));
    trial_check(trial, corale_run(team, trial_load(trial)));
    trial_free(trial);
}
