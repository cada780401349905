/* Random collectives against plain arithmetic, with no barrier between them. It runs on any number of ranks and hosts.
 *
 * usage: property SEED CALLS LARGEST_BLOCK_BYTES FORM...
 *
 * A form is blocking, nonblocking, persistent or large-count. With `named` among them, no type is derived: for runs in
 * which the host serves some calls, as the hosts get a few of these types wrong. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>

enum { CALLS_PER_COMM = 40, MOST_IN_FLIGHT = 4 };

struct options {
    int calls;
    int largest;
    bool named;
    int form_count;
    enum form forms[FORMS];
};

static int number(const char *text)
{
    char *rest = NULL;
    long value = strtol(text, &rest, 10);
    doing("reading the number '%s'", text);
    CHECK(rest != text && !*rest && value >= 0 && value <= INT32_MAX);
    return (int)value;
}

static enum form form_named(const char *name)
{
    enum form form = 0;
    while (form < FORMS && strcmp(form_names[form], name) != 0)
        form++;
    doing("reading the form '%s'", name);
    CHECK(form < FORMS);
    return form;
}

/* The world, or one or two groups of it with their ranks shuffled. */
static MPI_Comm draw_comm(uint64_t *random)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    int groups = draw(random, 3);
    uint64_t own = mix(*random, (uint64_t)world_rank);
    if (groups) {
        int colour = groups > 1 && draw(&own, 3) == 0;
        MPI_Comm_split(MPI_COMM_WORLD, colour, draw(&own, 1000), &comm);
    }
    MPI_Barrier(comm); /* non-blocking calls go to the host until a blocking one has set up */
    return comm;
}

/* Several calls are under way at once, and blocking ones run between their starts and their ends. */
static void run_calls(const struct options *options, uint64_t random, int calls, MPI_Comm comm)
{
    while (calls > 0) {
        struct trial *trials[MOST_IN_FLIGHT];
        int order[MOST_IN_FLIGHT];
        int count = 1 + draw(&random, calls < MOST_IN_FLIGHT ? calls : MOST_IN_FLIGHT);
        for (int i = 0; i < count; i++) {
            enum form form = options->forms[draw(&random, options->form_count)];
            struct plan plan = plan_draw(mix(random, 1), size_of(comm), form, options->largest);
            plan.derived &= !options->named;
            trials[i] = trial_start(&plan, comm);
        }
        shuffle(&random, order, count);
        for (int i = 0; i < count; i++)
            trial_finish(trials[order[i]]);
        calls -= count;
    }
}

int main(int argc, char **argv)
{
    enum { FIRST_FORM = 4 };
    start_mpi(MPI_THREAD_SINGLE);
    doing("usage: property SEED CALLS LARGEST_BLOCK_BYTES FORM...");
    CHECK(argc > FIRST_FORM && argc <= FIRST_FORM + FORMS);
    uint64_t random = (uint64_t)number(argv[1]);
    struct options options = {number(argv[2]), number(argv[3])};
    for (int i = FIRST_FORM; i < argc; i++)
        if (strcmp(argv[i], "named") == 0)
            options.named = true;
        else
            options.forms[options.form_count++] = form_named(argv[i]);
    CHECK(options.form_count > 0);

    for (int left = options.calls; left > 0; left -= CALLS_PER_COMM) {
        MPI_Comm comm = draw_comm(&random);
        run_calls(&options, mix(random, 2), left < CALLS_PER_COMM ? left : CALLS_PER_COMM, comm);
        if (comm != MPI_COMM_WORLD)
            MPI_Comm_free(&comm);
    }
    return MPI_Finalize();
}
