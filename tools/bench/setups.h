/* A set-up is everything that is fixed when a job starts. */
#pragma once

#include "cores.h"
#include "text.h"

/* The MPI alone comes first, to be what the others are compared with. */
enum via { VIA_MPI, VIA_COMPONENT, VIA_PRELOAD, VIA_NATIVE };

struct setup {
    int ranks;
    enum binding binding;
    enum via route;
    bool shared_buffers;
    struct words settings; /* name, value, name, value */
    const char *label;     /* what sets it apart from others with the same ranks and binding */
};

struct setups {
    struct setup *at;
    size_t count;
};

/* Lists, as they were typed. */
struct setup_options {
    const char *ranks, *bindings, *routes, *buffers;
    struct words settings; /* each NAME=LIST */
};

/* Every combination. Those with the same ranks and binding are neighbours. */
struct setups setups_choose(const struct setup_options *options);
/* How many set-ups from `first` on have its ranks and binding. */
size_t setups_alike(struct setups setups, size_t first);

const char *via_name(size_t route);
const char *buffers_name(size_t shared);
/* "radix=2 fan_out=4" */
const char *setup_settings_text(const struct setup *setup);
/* "8 ranks, compact" */
const char *setup_seating_text(const struct setup *setup);
