/* corale topo */
#include "cli.h"
#include "commands.h"
#include "text.h"

#include <corale_lab.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum level { PACKAGE, NUMA, L3, LEVELS };
enum tree { FAN_IN, FAN_OUT, TREES };

static const char *const level_names[LEVELS] = {"package", "NUMA node", "L3"};
static const char *const tree_names[TREES] = {"fan-in", "fan-out"};

struct member {
    int in[LEVELS];
    int parent[TREES];
};

struct job {
    corale_plan *plan;
    struct member *members;
    int ranks;
    int root;
};

static const struct usage usage = {
    NULL,
    "Shows the groups, leaders and trees that a job would use, and the algorithm for each size.\n"
    "Rank r sits on core r. The CORALE_* settings apply.",
    "corale topo --ranks 64 --topology 'package:2 [numa] l3:4 core:8 pu:1' --dot | dot -Tsvg >tree.svg",
};

static struct job job_create(int ranks, int root)
{
    struct job job = {.ranks = ranks, .root = root};
    corale_status status = corale_plan_create(ranks, &job.plan);
    if (status == CORALE_ERR_ARGUMENT)
        cli_refuse("--ranks: %s", corale_error());
    cli_check(status);
    if (root < 0 || root >= ranks)
        cli_refuse("--root %d: expected 0 to %d", root, ranks - 1);
    job.members = calloc((size_t)ranks, sizeof *job.members);
    if (!job.members)
        cli_fail("out of memory");
    for (int rank = 0; rank < ranks; rank++) {
        corale_seat seat;
        cli_check(corale_plan_seat(job.plan, rank, root, &seat));
        job.members[rank] =
            (struct member){{seat.package, seat.numa, seat.l3}, {seat.fan_in_parent, seat.fan_out_parent}};
    }
    return job;
}

/* ---- Text ---- */

/* Such as "0-3,8", of the ranks r with keys[r] == key; NULL if there are none. */
static const char *ranks_with(const int *keys, int ranks, int key)
{
    const char *list = NULL;
    for (int first = 0; first < ranks; first++) {
        if (keys[first] != key)
            continue;
        int last = first;
        while (last + 1 < ranks && keys[last + 1] == key)
            last++;
        list = text_append(list, ",", last > first ? text("%d-%d", first, last) : text("%d", first));
        first = last;
    }
    return list;
}

static int depth_of(const struct job *job, enum tree tree, int rank)
{
    int depth = 0;
    while ((rank = job->members[rank].parent[tree]) >= 0)
        depth++;
    return depth;
}

/* A group's leader is its member nearest to the root. */
static void print_groups(const struct job *job, enum level level)
{
    int groups[job->ranks];
    int most = -1;
    for (int rank = 0; rank < job->ranks; rank++) {
        groups[rank] = job->members[rank].in[level];
        most = groups[rank] > most ? groups[rank] : most;
    }
    for (int group = 0; group <= most; group++) {
        int leader = -1;
        for (int rank = 0; rank < job->ranks; rank++)
            if (groups[rank] == group && (leader < 0 || depth_of(job, FAN_IN, rank) < depth_of(job, FAN_IN, leader)))
                leader = rank;
        if (leader >= 0)
            printf("  %-13s leader %-4d ranks %s\n", text("%s %d", level_names[level], group), leader,
                   ranks_with(groups, job->ranks, group));
    }
}

static void print_tree(const struct job *job, enum tree tree, const char *radix)
{
    int parents[job->ranks];
    int deepest = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        int depth = depth_of(job, tree, rank);
        deepest = depth > deepest ? depth : deepest;
        parents[rank] = job->members[rank].parent[tree];
    }
    printf("\nThe %s tree: radix %s, depth %d\n", tree_names[tree], corale_get(radix), deepest);
    for (int rank = 0; rank < job->ranks; rank++) {
        const char *children = ranks_with(parents, job->ranks, rank);
        if (children)
            printf("  %4d %s %s\n", rank, tree == FAN_IN ? "<-" : "->", children);
    }
}

static const char *size_text(size_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes % 1024 == 0 && unit < 3; unit++)
        bytes /= 1024;
    return text("%zu %s", bytes, units[unit]);
}

/* The last size that keeps the algorithm of `low`, given that `high` has another. */
static size_t last_size(const corale_plan *plan, corale_collective collective, size_t low, size_t high)
{
    const char *algorithm = corale_plan_algorithm(plan, collective, low);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(corale_plan_algorithm(plan, collective, middle), algorithm) == 0)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void print_algorithms(const corale_plan *plan, corale_collective collective)
{
    printf("  %-21s", corale_collective_name(collective));
    size_t low = 1;
    for (size_t high = 2; high < (size_t)1 << 44; high *= 2) {
        while (strcmp(corale_plan_algorithm(plan, collective, low), corale_plan_algorithm(plan, collective, high)) !=
               0) {
            low = last_size(plan, collective, low, high);
            printf(" %s to %s, then", corale_plan_algorithm(plan, collective, low), size_text(low));
            low++;
        }
        low = high;
    }
    printf(" %s\n", corale_plan_algorithm(plan, collective, low));
}

static void print_text(const struct job *job, const char *machine)
{
    printf("%d ranks on %s, root %d\n\nGroups\n", job->ranks, machine, job->root);
    for (enum level level = 0; level < LEVELS; level++)
        print_groups(job, level);
    print_tree(job, FAN_IN, "radix");
    print_tree(job, FAN_OUT, "fan_out");
    puts("\nAlgorithms, by the bytes of a vector or of one rank's block");
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++)
        print_algorithms(job->plan, collective);
}

/* ---- Graphviz ---- */

/* Graphviz merges subgraphs of one name, so each rank simply reopens the boxes around it. */
static void print_node(const struct job *job, int rank)
{
    const char *box = "cluster";
    const char *closing = "";
    fputs("  ", stdout);
    for (enum level level = 0; level < LEVELS; level++) {
        int group = job->members[rank].in[level];
        box = text("%s_%d", box, group + 1);
        if (group >= 0) {
            printf("subgraph %s { label=\"%s %d\"; ", box, level_names[level], group);
            closing = text("%s }", closing);
        }
    }
    printf("%d%s%s\n", rank, rank == job->root ? " [fillcolor=gold]" : "", closing);
}

static void print_dot(const struct job *job, enum tree tree)
{
    printf("digraph corale {\n"
           "  graph [label=\"%s tree\", fontname=sans, color=gray60, style=rounded, rankdir=LR]\n"
           "  node [fontname=sans, shape=circle, style=filled, fillcolor=lightblue, width=0.45, fixedsize=true]\n"
           "  edge [dir=%s]\n",
           tree_names[tree], tree == FAN_IN ? "back" : "forward");
    for (int rank = 0; rank < job->ranks; rank++)
        print_node(job, rank);
    for (int rank = 0; rank < job->ranks; rank++)
        if (rank != job->root)
            printf("  %d -> %d\n", job->members[rank].parent[tree], rank);
    puts("}");
}

int topo_command(int argc, const char **argv)
{
    static char *topology;
    corale_machine machine;
    cli_check(corale_machine_describe(&machine));
    int ranks = machine.cpus;
    int root = 0;
    int dot = 0;
    int fan_out = 0;
    const struct poptOption options[] = {
        {"ranks", 'n', POPT_ARG_INT, &ranks, 0, "Ranks in the job; by default, one for each CPU here", "N"},
        {"root", 0, POPT_ARG_INT, &root, 0, "Root of the trees; by default 0", "RANK"},
        {"topology", 0, POPT_ARG_STRING, &topology, 0, "Another machine: an hwloc XML file or synthetic description",
         "MACHINE"},
        {"dot", 0, POPT_ARG_NONE, &dot, 0, "Print the fan-in tree for Graphviz", NULL},
        {"dot-fan-out", 0, POPT_ARG_NONE, &fan_out, 0, "Print the fan-out tree for Graphviz", NULL},
        POPT_TABLEEND,
    };
    cli_parse(argc, argv, options, &usage);
    if (topology && corale_set("topology", topology) != CORALE_OK)
        cli_refuse("--topology: %s", corale_error());
    struct job job = job_create(ranks, root);
    if (dot || fan_out)
        print_dot(&job, fan_out ? FAN_OUT : FAN_IN);
    else
        print_text(&job, *corale_get("topology") ? corale_get("topology") : machine.name);
    corale_plan_free(job.plan);
    free(job.members);
    return 0;
}
