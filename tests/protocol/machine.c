#include "protocol/machine.h"

#include "core/card.h"
#include "core/form.h"
#include "core/request.h"
#include "support/job.h"
#include "support/random.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 * KIB };

struct cpu {
    ucontext_t context;
    bool done;
    bool stuck;           /* it has polled since the last change, in vain */
    uint64_t polled_from; /* `changes` when its current poll began */
    struct agenda agenda; /* a process has one, and here all ranks share the process */
    size_t weight;        /* its share of a random schedule */
};

static struct {
    const struct simulation *simulation;
    struct cpu cpus[MAX_RANKS];
    ucontext_t scheduler;
    int running;
    bool observing;
    uint64_t changes;
    uint64_t random;
    size_t preemption_odds;
    uint64_t now;
    int arrived;
    uint64_t meetings;
    const char *arena;
    size_t span;
    char *records; /* the observer's, one for each line of the arena */
    struct card board[MAX_RANKS];
} machine;

/* ---- Scheduling ---- */

static void give_way(void)
{
    struct cpu *cpu = &machine.cpus[machine.running];
    cpu->agenda = agenda;
    swapcontext(&cpu->context, &machine.scheduler);
}

static bool can_run(const struct cpu *cpu)
{
    return !cpu->done && !(cpu->stuck && cpu->polled_from == machine.changes);
}

static int next_in_turn(void)
{
    int size = machine.simulation->size;
    for (int distance = 1; distance <= size; distance++)
        if (can_run(&machine.cpus[(machine.running + distance) % size]))
            return (machine.running + distance) % size;
    return -1;
}

/* Weights differ by orders of magnitude and change now and then, so that some ranks run far ahead. */
static int next_at_random(void)
{
    size_t total = 0;
    int chosen = -1;
    for (int rank = 0; rank < machine.simulation->size; rank++) {
        struct cpu *cpu = &machine.cpus[rank];
        if (!cpu->weight || one_in(&machine.random, 200))
            cpu->weight = (size_t)1 << 4 * below(&machine.random, 4);
        if (can_run(cpu) && below(&machine.random, total += cpu->weight) < cpu->weight)
            chosen = rank;
    }
    return chosen;
}

static void wait_for_change(void)
{
    struct cpu *cpu = &machine.cpus[machine.running];
    cpu->stuck = true;
    give_way();
    cpu->stuck = false;
    cpu->polled_from = machine.changes;
}

void machine_stall(void)
{
    if (!machine.observing)
        return;
    if (machine.simulation->observer->stall)
        machine.simulation->observer->stall(machine.running);
    if (machine.simulation->time_passes)
        machine.now += any_magnitude(&machine.random, 30 * MILLISECOND);
    wait_for_change();
}

uint64_t machine_time(void)
{
    return SECOND + machine.now;
}

void machine_meet(void)
{
    uint64_t meeting = machine.meetings;
    if (++machine.arrived == machine.simulation->size) {
        machine.arrived = 0;
        machine.meetings++;
        machine.changes++;
    }
    while (machine.meetings == meeting)
        wait_for_change();
}

/* ---- Memory ---- */

static bool is_observed(const volatile void *address)
{
    return machine.observing && (uintptr_t)address - (uintptr_t)machine.arena < machine.span;
}

static size_t offset_of(const volatile void *address)
{
    return (uintptr_t)address - (uintptr_t)machine.arena;
}

static void *record_at(size_t offset)
{
    return machine.records + offset / LINE * machine.simulation->observer->line_bytes;
}

void machine_access(const volatile void *start, size_t bytes, bool write)
{
    if (!is_observed(start))
        return;
    for (size_t at = offset_of(start), end = at + bytes, length; at < end; at += length) {
        length = min_size(end - at, LINE - at % LINE);
        machine.simulation->observer->access(machine.running, record_at(at), at % LINE, at % LINE + length, write);
    }
}

void machine_atomic(const volatile void *address, memory_order order, bool write)
{
    if (!is_observed(address))
        return;
    if (machine.simulation->seed && one_in(&machine.random, machine.preemption_odds))
        give_way();
    machine.simulation->observer->atomic(machine.running, record_at(offset_of(address)), offset_of(address) % LINE,
                                         order, write);
}

void machine_changed(const volatile void *address)
{
    if (!is_observed(address))
        return;
    machine.changes++;
    if (!machine.simulation->seed)
        give_way();
}

void machine_forget(const void *start, size_t bytes)
{
    if (is_observed(start))
        memset(record_at(offset_of(start)), 0, bytes / LINE * machine.simulation->observer->line_bytes);
}

/* ---- A rank's life ---- */

static int allgather(void *context __attribute__((unused)), const void *mine, void *all, size_t bytes)
{
    const struct seat *seats = machine.simulation->seats;
    memcpy((char *)machine.board + (size_t)machine.running * bytes, mine, bytes);
    if (seats && bytes == sizeof(struct card))
        machine.board[machine.running].seat = seats[machine.running];
    machine_meet();
    memcpy(all, machine.board, (size_t)machine.simulation->size * bytes);
    machine_meet();
    return 0;
}

static void observe(bool observing)
{
    machine_meet();
    machine.observing = observing;
}

static void live(void)
{
    corale_team *team = NULL;
    REQUIRE_OK(corale_team_create(&(corale_host){machine.running, machine.simulation->size, allgather}, &team));
    /* The algorithms are chosen by now. This only makes every failed poll call sched_yield. */
    team->manners.crowding = CROWDING_CPUS;
    observe(true);
    machine.simulation->body(team);
    observe(false);
    corale_team_free(team);
    machine.cpus[machine.running].done = true;
}

static void *map_sparsely(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(start != MAP_FAILED);
    return start;
}

static void create_cpu(struct cpu *cpu, char *stack)
{
    *cpu = (struct cpu){0};
    getcontext(&cpu->context);
    cpu->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    cpu->context.uc_link = &machine.scheduler;
    makecontext(&cpu->context, live, 0);
}

static void schedule(void)
{
    static const size_t odds[] = {1, 2, 5, 30};
    machine.random = machine.simulation->seed;
    machine.preemption_odds = PICK(&machine.random, odds);
    machine.running = -1;
    while ((machine.running = machine.simulation->seed ? next_at_random() : next_in_turn()) >= 0) {
        agenda = machine.cpus[machine.running].agenda;
        swapcontext(&machine.scheduler, &machine.cpus[machine.running].context);
    }
    for (int rank = 0; rank < machine.simulation->size; rank++)
        if (!machine.cpus[rank].done)
            GIVE_UP("deadlock: rank %d waits, and nobody can run", rank);
}

void machine_run(const struct simulation *simulation)
{
    /* All ranks share this process's arena and its budget. */
    const struct segment *arena = NULL;
    REQUIRE_OK(corale_set("memory", "4G"));
    REQUIRE_OK(corale_set("shared_limit", "256M"));
    REQUIRE_OK(form_open_arena(&arena));
    requests_set_threaded(false);
    machine.simulation = simulation;
    machine.arena = arena->base;
    machine.span = arena->address.span;

    size_t stack_bytes = (size_t)simulation->size * STACK_BYTES;
    size_t record_bytes = machine.span / LINE * simulation->observer->line_bytes;
    char *stacks = map_sparsely(stack_bytes);
    machine.records = map_sparsely(record_bytes);
    for (int rank = 0; rank < simulation->size; rank++)
        create_cpu(&machine.cpus[rank], stacks + (size_t)rank * STACK_BYTES);
    schedule();
    lanes_reap(); /* later, a rank would do it while holding a lock, and might be preempted */
    munmap(machine.records, record_bytes);
    munmap(stacks, stack_bytes);
}
