#include "core/settings.h"

#include "core/kernels.h"
#include "core/topology.h"
#include "shmem/copy.h"
#include "shmem/error.h"

#include <corale_lab.h>

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define GIB ((size_t)1024 * MIB)
#define PLACEMENTS "auto|writer|reader|interleave|first-touch|node:N"

struct row;
typedef corale_status parser(const struct row *row, const char *text);

struct row {
    corale_setting about;
    parser *parse;
    size_t *value;
    size_t least, most;
};

static struct settings current;
static bool complains_later; /* about the value being parsed, so a slow check can wait too */
static parser parse_number, parse_seconds, parse_choice, parse_kernels, parse_strings, parse_placement, parse_algorithm,
    parse_topology, parse_tuning;

/* clang-format off */
static const struct row table[] = {
    {{"report", "no", "no|yes", "At exit, world rank 0 lists its collective calls and who served them.", false},
     parse_choice, &current.report, 0, 0},
    {{"timeout", "0", NULL, "Seconds without progress before a collective fails and names the missing ranks. "
      "0 waits for ever, except that joining a team by name gives up after 60.", false},
     parse_seconds, &current.timeout_ms, 0, 1000000000},
    {{"warmup", "2", NULL, "Small calls that a new communicator leaves to the host MPI before corale sets up "
      "for it, for every 64 ranks or fewer. MPI_COMM_WORLD leaves none.", true},
     parse_number, &current.warmup, 0, 1000000},
    {{"priority", "90", NULL, "The component's priority among Open MPI's coll components.", true},
     parse_number, &current.priority, 0, 1000},
    {{"memory", "60M", NULL, "Shared memory per process for all teams together: a quarter for rings, the rest "
      "for control blocks.", false},
     parse_number, &current.memory, (size_t)64 * KIB, 1024 * GIB},
    {{"shared_limit", "4G", NULL, "Address space per process for shared buffers. Read once, at first use.", false},
     parse_number, &current.shared_limit, 0, 1024 * GIB},
    {{"ring", "1M", NULL, "Size of a team's ring on each rank, rounded down to a power of two. "
      "A piece of a large message is at most an eighth of it.", true},
     parse_number, &current.ring, 0, (size_t)64 * MIB},
    {{"algorithm", "", NULL, "An algorithm to use in every collective that has it, wherever it can run.", true},
     parse_algorithm, NULL, 0, 0},
    {{"tuning", "", NULL, "A tuning file, as `corale tune` writes it.", true},
     parse_tuning, NULL, 0, 0},
    {{"radix", "4", NULL, "Radix of the fan-in tree, of scans, and of the tree for an op that does not commute.", true},
     parse_number, &current.radix, 2, MAX_RADIX},
    {{"fan_out", "8", NULL, "Radix of the fan-out tree, and of the levels of butterfly, slices, spread, lineup and columns.", true},
     parse_number, &current.fan_out, 2, MAX_RADIX},
    {{"leader_algorithm", "auto", "auto|doubling|tree|twin|halving|ring", "How node leaders exchange data, in every "
      "collective that can go that way.", true},
     parse_choice, &current.leader_algorithm, 0, 0},
    {{"leader_radix", "4", NULL, "Radix of the trees and exchanges among node leaders.", true},
     parse_number, &current.leader_radix, 2, 16},
    {{"leader_small", "4K", NULL, "A message this long costs the network little more than an empty one. "
      "The leaders' thresholds are multiples of it.", true},
     parse_number, &current.leader_small, 1, GIB},
    {{"leader_segment", "63K", NULL, "The largest segment of a call across nodes; 4 to 32 times this where leaders cut "
      "it further. Eight are under way at a time. The default stays within Open MPI's eager limit for TCP.", true},
     parse_number, &current.leader_segment, 1, (size_t)64 * MIB},
    {{"leader_block", "16K", NULL, "The largest block of a gather, scatter or allgather that goes through node "
      "leaders. Larger ones go to the host MPI, except under corale_mpi.h.", true},
     parse_number, &current.leader_block, 0, 1024 * GIB},
    {{"topology", "", NULL, "An hwloc XML file or synthetic description to use instead of this machine's. "
      "Rank r is taken to sit on core r.", true},
     parse_topology, NULL, 0, 0},
    {{"crowded", "auto", "no|yes|auto", "Whether there are more ranks than usable CPUs, so that a wait "
      "should yield at once.", true},
     parse_choice, &current.crowded, 0, 0},
    {{"kernels", "auto", "auto|baseline|avx2|avx512", "Instruction set of the reduction kernels.", false},
     parse_kernels, &current.kernels, 0, 0},
    {{"string_moves", "auto", "no|yes|auto", "Copy long ranges with the CPU's string move instruction, and prefetch "
      "into the first-level cache in loops. auto is yes on AMD's Zen 5 and later.", false},
     parse_strings, &current.string_moves, 0, 0},
    {{"control_placement", "auto", PLACEMENTS, "NUMA node of control blocks. auto is the writer's, where the "
      "system allows it.", false},
     parse_placement, &current.control_placement, 0, 1023},
    {{"data_placement", "auto", PLACEMENTS, "NUMA node of rings and shared buffers.", false},
     parse_placement, &current.data_placement, 0, 1023},
    {{"huge_pages", "yes", "no|yes", "Put shared buffers of 2 MiB or more on huge pages, where the system "
      "offers them.", false},
     parse_choice, &current.huge_pages, 0, 0},
    {{"cross_memory", "auto", "no|yes|auto", "Let the receivers of a large scatter read the root's send buffer "
      "through the kernel, where the system allows it. Both ends must. auto is no under a seccomp filter, which might "
      "kill the reader.", false},
     parse_choice, &current.cross_memory, 0, 0},
    {{"first_call", "1", NULL, "The number of a team's first call. For tests of counter wrap.", true},
     parse_number, &current.first_call, 0, UINT32_MAX},
};
/* clang-format on */

static char *texts[COUNT_OF(table)];      /* NULL: the default */
static char *complaints[COUNT_OF(table)]; /* about a bad value that no caller has been told of */

bool settings_parse_size(const char *text, size_t *size)
{
    static const char units[] = "kmgt";
    char *rest = NULL;
    errno = 0;
    size_t value = strtoull(text, &rest, 10);
    if (!isdigit((unsigned char)*text) || errno)
        return false;
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    size_t scale = unit ? (size_t)1 << (10 * (unit - units + 1)) : 1;
    rest += unit != NULL;
    bool ends = !*rest || strcasecmp(rest, "b") == 0 || (unit && strcasecmp(rest, "ib") == 0);
    return ends && !__builtin_mul_overflow(value, scale, size);
}

static corale_status parse_number(const struct row *row, const char *text)
{
    size_t value = 0;
    if (!settings_parse_size(text, &value) || value < row->least || value > row->most)
        return FAIL(CORALE_ERR_SETTING, "expected a whole number from %zu to %zu", row->least, row->most);
    *row->value = value;
    return CORALE_OK;
}

/* Not strtod: the program's locale may want a decimal comma. */
static corale_status parse_seconds(const struct row *row, const char *text)
{
    char *rest = NULL;
    size_t seconds = strtoull(text, &rest, 10);
    size_t milliseconds = seconds * 1000;
    if (*rest == '.')
        for (size_t weight = 100; isdigit((unsigned char)*++rest); weight /= 10)
            milliseconds += weight * (size_t)(*rest - '0');
    if (!isdigit((unsigned char)*text) || (*rest && strcasecmp(rest, "s") != 0) || seconds > row->most)
        return FAIL(CORALE_ERR_SETTING, "expected seconds, such as 30 or 0.5");
    *row->value = milliseconds;
    return CORALE_OK;
}

static int index_in(const char *list, const char *word)
{
    for (int index = 0; *list; index++) {
        size_t length = strcspn(list, "|");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return index;
        list += length + (list[length] == '|');
    }
    return -1;
}

static corale_status parse_choice(const struct row *row, const char *text)
{
    int answer = index_in("0|1|off|on|false|true", text);
    int index = index_in(row->about.choices, answer < 0 ? text : answer % 2 ? "yes" : "no");
    if (index < 0)
        return FAIL(CORALE_ERR_SETTING, "expected one of %s", row->about.choices);
    *row->value = (size_t)index;
    return CORALE_OK;
}

static corale_status parse_kernels(const struct row *row, const char *text)
{
    int index = index_in(row->about.choices, text);
    if (index >= 0 && !kernels_for((size_t)index))
        return FAIL(CORALE_ERR_SETTING, "this CPU lacks that instruction set");
    return parse_choice(row, text);
}

static corale_status parse_strings(const struct row *row, const char *text)
{
    corale_status status = parse_choice(row, text);
    if (status == CORALE_OK)
        copy_uses_strings = *row->value == ANSWER_AUTO ? cpu_likes_strings() : *row->value == ANSWER_YES;
    return status;
}

static corale_status parse_placement(const struct row *row, const char *text)
{
    static const char prefix[] = "node:";
    if (strncasecmp(text, prefix, strlen(prefix)) != 0)
        return parse_choice(row, text);
    corale_status status = parse_number(row, text + strlen(prefix));
    if (status == CORALE_OK)
        *row->value += POLICY_NODE_0;
    return status;
}

static corale_status parse_algorithm(const struct row *row, const char *text)
{
    (void)row;
    const struct algorithm *algorithm = NULL;
    corale_status status = *text ? algorithm_named(text, EVERY_COLLECTIVE, &algorithm) : CORALE_OK;
    if (status == CORALE_OK)
        current.algorithm = algorithm ? algorithm->name : NULL;
    return status;
}

static corale_status parse_topology(const struct row *row, const char *text)
{
    (void)row;
    corale_status status = topology_pretend(text);
    if (status == CORALE_OK)
        current.topology = *text ? text : NULL;
    return status;
}

static corale_status parse_tuning(const struct row *row, const char *text)
{
    (void)row;
    struct tuning tuning = {0};
    corale_status status = *text ? tuning_read(text, &tuning) : CORALE_OK;
    if (status == CORALE_OK && !complains_later)
        status = tuning_check_machine(&tuning);
    tuning_free(status == CORALE_OK ? &current.tuning : &tuning);
    if (status == CORALE_OK)
        current.tuning = tuning;
    return status;
}

/* Of meanings, not spellings: "1k" agrees with "1024", and two copies of a tuning file agree. */
static void digest_agreed(void)
{
    int count = 0;
    for (const struct row *row = table; row < table + COUNT_OF(table); row++) {
        const char *text = row->parse == parse_topology ? current.topology : current.algorithm;
        uint64_t hash = row->value                   ? hash_bytes(0, row->value, sizeof *row->value)
                        : row->parse == parse_tuning ? rules_digest(current.tuning.rules)
                                                     : hash_bytes(0, text, text ? strlen(text) : 0);
        if (row->about.agreed)
            current.digests[count++] = (uint16_t)(hash ^ hash >> 16 ^ hash >> 32);
    }
}

const char *settings_agreed_name(int digest)
{
    const struct row *row = table;
    while (!row->about.agreed || digest-- > 0)
        row++;
    return row->about.name;
}

/* Blanks and a carriage return around the value are dropped, and an empty one means the default. */
static corale_status assign(size_t index, const char *value)
{
    const struct row *row = &table[index];
    value = value ? value + strspn(value, " \t") : "";
    size_t length = strlen(value);
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    char *text = length ? strndup(value, length) : NULL;
    if (length && !text)
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    corale_status status = row->parse(row, text ? text : row->about.initial);
    if (status != CORALE_OK) {
        free(text);
        return FAIL(status, "setting %s = '%.*s': %s", row->about.name, (int)length, value, corale_error());
    }
    free(texts[index]);
    texts[index] = text;
    return CORALE_OK;
}

static void clear_complaint(size_t index)
{
    free(complaints[index]);
    complaints[index] = NULL;
}

static void assign_or_complain(size_t index, const char *prefix, const char *name, const char *value)
{
    clear_complaint(index);
    complains_later = true;
    if (assign(index, value) != CORALE_OK && asprintf(&complaints[index], "%s%s: %s", prefix, name, corale_error()) < 0)
        complaints[index] = NULL;
    complains_later = false;
}

void settings_adopt(int index, const char *prefix, const char *value)
{
    settings_get();
    assign_or_complain((size_t)index, prefix, table[index].about.name, value);
    digest_agreed();
}

static void read_environment(void)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        char variable[64];
        snprintf(variable, sizeof variable, "CORALE_%s", table[i].about.name);
        for (char *letter = variable; *letter; letter++)
            if (*letter >= 'a' && *letter <= 'z')
                *letter = (char)(*letter - 'a' + 'A');
        assign(i, NULL);
        if (getenv(variable))
            assign_or_complain(i, "", variable, getenv(variable));
    }
    digest_agreed();
}

const struct settings *settings_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &current;
}

bool settings_allow_cross_memory(void)
{
    size_t answer = settings_get()->cross_memory;
    return answer == ANSWER_AUTO ? prctl(PR_GET_SECCOMP) <= 0 : answer == ANSWER_YES;
}

struct placement settings_placement(size_t policy, int reader_node)
{
    switch (policy) {
    case POLICY_AUTO:
    case POLICY_WRITER:
        return (struct placement){placement_local_node(), policy == POLICY_WRITER};
    case POLICY_READER:
        return (struct placement){reader_node, true};
    case POLICY_INTERLEAVE:
        return (struct placement){PLACE_INTERLEAVED, true};
    case POLICY_FIRST_TOUCH:
        return (struct placement){PLACE_FIRST_TOUCH, true};
    default:
        return (struct placement){(int)(policy - POLICY_NODE_0), true};
    }
}

static const struct row *row_named(const char *name)
{
    settings_get();
    for (const struct row *row = table; name && row < table + COUNT_OF(table); row++)
        if (strcasecmp(row->about.name, name) == 0)
            return row;
    return NULL;
}

corale_status corale_set(const char *name, const char *value)
{
    const struct row *row = row_named(name);
    if (!row)
        return FAIL(CORALE_ERR_SETTING, "there is no setting named '%s'", name ? name : "");
    size_t index = (size_t)(row - table);
    corale_status status = assign(index, value);
    if (status == CORALE_OK) {
        clear_complaint(index);
        digest_agreed();
    }
    return status;
}

const char *corale_get(const char *name)
{
    const struct row *row = row_named(name);
    return !row ? NULL : texts[row - table] ? texts[row - table] : row->about.initial;
}

const corale_setting *corale_setting_at(int index)
{
    return index >= 0 && (size_t)index < COUNT_OF(table) ? &table[index].about : NULL;
}

corale_status settings_check_values(void)
{
    settings_get();
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (complaints[i])
            return FAIL(CORALE_ERR_SETTING, "%s", complaints[i]);
    return CORALE_OK;
}

corale_status settings_check_machine(void)
{
    corale_status status = tuning_check_machine(&settings_get()->tuning);
    return status == CORALE_OK ? status
                               : FAIL(status, "setting tuning = '%s': %s", corale_get("tuning"), corale_error());
}

corale_status corale_settings_check(void)
{
    corale_status status = settings_check_values();
    return status == CORALE_OK ? settings_check_machine() : status;
}
