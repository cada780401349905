/* What a rank tells all others when a team forms, and what follows from everyone's cards. */
#pragma once

#include "core/lane.h"
#include "core/settings.h"

enum { STANDING_LANES = 2 };

/* Its size and its first field are the same in every version of corale. */
struct card {
    char version[16];
    uint8_t status; /* a corale_status: whether the rank could prepare */
    uint8_t crowding;
    uint16_t settings[MAX_AGREED_SETTINGS];
    bool lacks_survey;
    int32_t numa_node;
    struct seat seat;
    struct affinity affinity;
    float cpu_quota;
    uint64_t machine;
    uint64_t node;
    struct segment_address arena;
    struct lane_address lanes[STANDING_LANES];
    uint64_t quota_group;
    char reserved[8];
};

_Static_assert(sizeof(struct card) == 192, "other versions must be able to exchange cards with this one");

/* All but the status, the arena and the lanes. */
void card_fill(struct card *card, int rank);

/* `survey` may be NULL. */
void card_take_seat(struct card *card, int rank, const struct survey *survey);

/* The same verdict on every rank. `cause` is this rank's message, if its own card has a bad status. */
corale_status cards_check(const struct card *cards, int size, int rank, const char *cause);

/* The same on all ranks of a machine. Once crowded, a process stays so: its smaller teams share the CPUs
 * with the rest of the job. `scratch` has room for `size`. */
enum crowding cards_crowding(const struct card *cards, int size, int rank, int *scratch);

/* Lists the ranks by node, for the next two. */
void cards_sort_by_node(const struct card *cards, int size, int *sorted);

/* Whether any node does. `surveyor` is the rank that hands it round on `rank`'s node, or NOBODY. */
bool cards_want_survey(const struct card *cards, int size, const int *sorted, int rank, int *surveyor);

/* Returns the number of nodes. */
int cards_number_nodes(const struct card *cards, int size, const int *sorted, int *node_of);

/* For a rank that failed while others did not. */
corale_status blame_rank(corale_status status, int rank);
