#include "matrices.h"

#include "cli.h"
#include "progress.h"
#include "record.h"
#include "worker/probe.h"

#include <corale_lab.h>

#include <numa.h>
#include <numaif.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The source is larger than any one core's share of cache, and the target stays in its first levels. */
enum { LEAST_SOURCE = 256 << 20, TARGET_BYTES = 16 << 10, PASSES = 3 };

static int cpu_of(int core)
{
    return cores_cpu(BINDING_COMPACT, core, cores_count());
}

static void show_progress(const struct job *job, void *label)
{
    progress_show((double)job->board->done.value / (double)job->board->count, label);
}

static void run(int ranks, size_t steps, const char *label, void (*body)(struct member *, void *), void *figures)
{
    const struct setup setup = {.ranks = ranks, .route = VIA_NATIVE};
    struct job job = job_create(&setup);
    job.board->count = steps;
    job.watch = show_progress;
    job.watcher = (void *)label;
    const char *trouble = job_run_forked(&job, body, figures);
    progress_clear();
    if (trouble)
        cli_fail("%s: %s", label, trouble);
    job_free(&job);
}

/* Rank 1 moves on before rank 0 does, so that they never wait for each other on one core. */
static void visit_pairs(struct member *member, void *context)
{
    double *ns = context;
    int cores = cores_count();
    for (int from = 0; from < cores - 1; from++) {
        if (member->rank == 1)
            board_bind(member->board, cpu_of(cores - 1));
        board_meet(member);
        for (int to = cores - 1; to > from; to--) {
            board_bind(member->board, cpu_of(member->rank ? to : from));
            double line_ns = probe_line_ns(member);
            if (member->rank == 0) {
                ns[from * cores + to] = ns[to * cores + from] = line_ns;
                member->board->done.value++;
            }
        }
    }
}

static void measure_latency(json_t *record)
{
    int cores = cores_count();
    if (cores < 2)
        return;
    double *ns = job_shared((size_t)cores * (size_t)cores, sizeof *ns);
    run(2, (size_t)cores * (size_t)(cores - 1) / 2, "core-to-core latency", visit_pairs, ns);
    for (int i = 0; i < cores * cores; i++)
        if (i / cores != i % cores)
            record_row(record, "latency",
                       json_pack("{si si si si so}", "from_core", i / cores, "to_core", i % cores, "from_cpu",
                                 cpu_of(i / cores), "to_cpu", cpu_of(i % cores), "line_ns", record_number(ns[i], 0)));
}

/* Returns 0 where this process may not put pages on the node. */
static double read_gbps(int node)
{
    static unsigned char target[TARGET_BYTES];
    double times[PASSES];
    size_t bytes = LEAST_SOURCE;
    while ((long)bytes < 2 * sysconf(_SC_LEVEL3_CACHE_SIZE) && 2 * bytes <= corale_machine_memory() / 2)
        bytes *= 2;
    struct bitmask *nodes = numa_bitmask_setbit(numa_allocate_nodemask(), (unsigned)node);
    unsigned char *source = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool placed = source != MAP_FAILED &&
                  (numa_max_node() == 0 || (numa_node_size64(node, NULL) > 2 * (long long)bytes &&
                                            mbind(source, bytes, MPOL_BIND, nodes->maskp, nodes->size + 1, 0) == 0));
    numa_bitmask_free(nodes);
    if (placed)
        memset(source, 1, bytes);
    for (int pass = 0; placed && pass < PASSES; pass++) {
        int64_t start = now_ns();
        for (size_t at = 0; at < bytes; at += TARGET_BYTES)
            probe_copy(target, source + at, TARGET_BYTES);
        times[pass] = (double)(now_ns() - start);
    }
    munmap(source, bytes);
    return placed ? (double)bytes / quantile(times, PASSES, 0.5) : 0;
}

static int first_cpu_on(int node)
{
    for (int core = 0; core < cores_count(); core++)
        if (numa_max_node() == 0 || numa_node_of_cpu(cpu_of(core)) == node)
            return cpu_of(core);
    return UNBOUND;
}

static void visit_nodes(struct member *member, void *context)
{
    double *gbps = context;
    int nodes = numa_max_node() + 1;
    for (int i = 0; i < nodes * nodes; i++, member->board->done.value++) {
        int cpu = first_cpu_on(i / nodes);
        board_bind(member->board, cpu);
        gbps[i] = cpu == UNBOUND ? 0 : read_gbps(i % nodes);
    }
}

static void measure_bandwidth(json_t *record)
{
    int nodes = numa_max_node() + 1;
    double *gbps = job_shared((size_t)nodes * (size_t)nodes, sizeof *gbps);
    run(1, (size_t)nodes * (size_t)nodes, "node-to-node bandwidth", visit_nodes, gbps);
    for (int i = 0; i < nodes * nodes; i++)
        if (gbps[i] > 0)
            record_row(record, "bandwidth",
                       json_pack("{si si so}", "cpu_node", i / nodes, "memory_node", i % nodes, "read_gbps",
                                 record_number(gbps[i], 2)));
}

void matrices_measure(json_t *record)
{
    measure_latency(record);
    measure_bandwidth(record);
}
