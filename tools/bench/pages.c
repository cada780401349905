#include "pages.h"

#include "cli.h"
#include "record.h"
#include "worker/native.h"

#include <corale_lab.h>

#include <numa.h>
#include <stdlib.h>
#include <string.h>

enum { CONTROL, RING, BUFFER, REGIONS };
enum { MAX_NODES = 64, BUFFER_BYTES = 4 << 20 };

struct finding {
    unsigned cpu, node;
    size_t pages[REGIONS][MAX_NODES];
    long huge_kib;
};

/* Shared memory that this process maps with huge pages. */
static long huge_kib(void)
{
    static const char key[] = "ShmemPmdMapped:";
    char line[128];
    long kib = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "re");
    while (file && fgets(line, sizeof line, file))
        if (starts_with(line, key))
            kib = strtol(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return kib;
}

static void survey(struct member *member, void *findings)
{
    struct finding *own = (struct finding *)findings + member->rank;
    corale_region regions[REGIONS] = {[BUFFER] = {NULL, BUFFER_BYTES}};
    corale_team *team = native_join(member);
    void *private = calloc(1, BUFFER_BYTES);
    if (!private)
        board_fail(member->board, "out of memory");
    /* A ring exists only once a large call has needed it. */
    native_require(corale_allreduce(team, CORALE_IN_PLACE, private, BUFFER_BYTES, CORALE_BYTE, CORALE_SUM));
    free(private);
    corale_team_regions(team, &regions[CONTROL], &regions[RING]);

    void *buffer = NULL;
    long huge_before = huge_kib();
    native_require(corale_alloc(BUFFER_BYTES, &buffer));
    regions[BUFFER].start = memset(buffer, 1, BUFFER_BYTES);
    own->huge_kib = huge_kib() - huge_before;
    for (int region = 0; region < REGIONS; region++)
        native_require(corale_region_nodes(regions[region], own->pages[region], MAX_NODES));
    getcpu(&own->cpu, &own->node);
    native_require(corale_barrier(team));
}

static json_t *row_of(const struct setup *setup, int rank, int region, const struct finding *finding)
{
    static const char *const names[REGIONS] = {"control", "ring", "buffer"};
    json_t *row = record_setup(setup);
    json_object_del(row, "buffers");
    json_object_update_new(row, json_pack("{si si si ss so}", "rank", rank, "cpu", (int)finding->cpu, "cpu_node",
                                          (int)finding->node, "region", names[region], "huge_kib",
                                          region == BUFFER ? json_integer(finding->huge_kib) : json_null()));
    for (int node = 0; node <= numa_max_node() && node < MAX_NODES; node++)
        json_object_set_new(row, text("node%d", node), json_integer((json_int_t)finding->pages[region][node]));
    return row;
}

bool pages_survey(json_t *record, struct setups setups)
{
    bool whole = true;
    for (const struct setup *setup = setups.at; setup < setups.at + setups.count; setup++) {
        if (setup->route != VIA_NATIVE)
            continue;
        struct finding *findings = job_shared((size_t)setup->ranks, sizeof *findings);
        struct job job = job_create(setup);
        const char *trouble = job_run_forked(&job, survey, findings);
        job_free(&job);
        if (trouble)
            cli_warn("%s, %s: %s", setup->label, setup_seating_text(setup), trouble);
        whole &= !trouble;
        for (int i = 0; !trouble && i < setup->ranks * REGIONS; i++)
            record_row(record, "pages", row_of(setup, i / REGIONS, i % REGIONS, &findings[i / REGIONS]));
    }
    return whole;
}
