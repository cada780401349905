#include "netpath/report.h"

#include "core/settings.h"

#include <corale_lab.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A size class holds up to 8^class bytes; the last, all beyond. */
enum { SIZE_CLASSES = 10, SERVERS = 8 };

struct row {
    const char *_Atomic server; /* an algorithm's name, by address */
    _Atomic uint64_t calls;
};

bool report_is_on;
static pid_t reporter; /* a forked child must not print too */
static struct row served[CORALE_COLLECTIVES][FORMS][SIZE_CLASSES][SERVERS];
static _Atomic uint64_t declined[CORALE_COLLECTIVES][FORMS][REASONS];

static const char *const reasons[REASONS] = {
    [REASON_NEW] = "the communicator is new",
    [REASON_INTERCOMM] = "intercommunicator",
    [REASON_NO_TEAM] = "set-up was declined",
    [REASON_ONE_PER_NODE] = "no two ranks share memory",
    [REASON_SPANS_NODES] = "not offered across nodes",
    [REASON_OP] = "no kernel for this op and type",
    [REASON_ARGUMENT] = "invalid arguments",
    [REASON_NO_LANE] = "no memory for the request",
    [REASON_PRELOAD] = "the preload serves blocking calls only",
};

void report_count(corale_collective collective, enum form form, size_t bytes, const char *algorithm, enum reason reason)
{
    if (!algorithm) {
        declined[collective][form][reason]++;
        return;
    }
    int size_class = 0;
    while (size_class < SIZE_CLASSES - 1 && bytes > (size_t)1 << 3 * size_class)
        size_class++;
    struct row *row = served[collective][form][size_class];
    for (int i = 0; i < SERVERS - 1; i++, row++) {
        const char *server = row->server;
        if ((!server && atomic_compare_exchange_strong(&row->server, &server, algorithm)) || server == algorithm)
            break;
    }
    row->calls++;
}

static void print_row(corale_collective collective, enum form form, const char *size, uint64_t calls,
                      const char *server, const char *detail)
{
    char name[32];
    snprintf(name, sizeof name, "%s%s%s", form == FORM_NONBLOCKING ? "i" : "", corale_collective_name(collective),
             form == FORM_PERSISTENT ? "_init" : "");
    fprintf(stderr, "corale: %-25s %-10s %10" PRIu64 "  %s%s\n", name, size, calls, server, detail);
}

static uint64_t print_served(corale_collective collective, enum form form)
{
    static const char *const sizes[SIZE_CLASSES] = {"<= 1 B",    "<= 8 B",     "<= 64 B",  "<= 512 B",  "<= 4 KiB",
                                                    "<= 32 KiB", "<= 256 KiB", "<= 2 MiB", "<= 16 MiB", "> 16 MiB"};
    bool sized = !is_one_of(collective, UNEVEN | ONLY(CORALE_BARRIER));
    uint64_t total = 0;
    for (int size_class = 0; size_class < SIZE_CLASSES; size_class++)
        for (int i = 0; i < SERVERS; i++) {
            const struct row *row = &served[collective][form][size_class][i];
            if (row->calls)
                print_row(collective, form, sized ? sizes[size_class] : "-", row->calls,
                          row->server ? row->server : "others", "");
            total += row->calls;
        }
    return total;
}

__attribute__((destructor)) static void print(void)
{
    if (!report_is_on || reporter != getpid())
        return;
    uint64_t by_corale = 0;
    uint64_t by_host = 0;
    fprintf(stderr, "corale: %-25s %-10s %10s  %s\n", "collective", "size", "calls", "algorithm");
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++)
        for (enum form form = 0; form < FORMS; form++) {
            by_corale += print_served(collective, form);
            for (enum reason reason = 0; reason < REASONS; reason++) {
                uint64_t calls = declined[collective][form][reason];
                if (calls)
                    print_row(collective, form, "-", calls, "host: ", reasons[reason]);
                by_host += calls;
            }
        }
    fprintf(stderr, "corale: served %" PRIu64 " of %" PRIu64 " collective calls\n", by_corale, by_corale + by_host);
}

void report_open(bool prints)
{
    if (prints && settings_get()->report == ANSWER_YES) {
        reporter = getpid();
        report_is_on = true;
    }
}
