/* A toy message library, a ring of pipes, takes its collectives from corale through two callbacks. */
#include <corale.h>

#include <err.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 4, LETTER_BYTES = 1 << 20 };

struct toy {
    int rank;
    int from_left, to_right;
    size_t expected; /* bytes of a posted receive that are still to come */
};

/* Each rank passes on the block that it got last. corale's blocks are small, so a pipe takes one whole. */
static int toy_allgather(void *context, const void *mine, void *all, size_t bytes)
{
    const struct toy *toy = context;
    for (int step = 1; step <= RANKS; step++) {
        char *block = (char *)all + (size_t)((toy->rank + RANKS - step) % RANKS) * bytes;
        if (write(toy->to_right, mine, bytes) != (ssize_t)bytes || read(toy->from_left, block, bytes) != (ssize_t)bytes)
            return -1;
        mine = block;
    }
    return 0;
}

/* Advances the posted receive, without blocking. */
static void toy_progress(void *context)
{
    static char piece[1 << 16];
    struct toy *toy = context;
    struct pollfd left = {.fd = toy->from_left, .events = POLLIN};
    ssize_t got = toy->expected && poll(&left, 1, 0) > 0 ? read(toy->from_left, piece, sizeof piece) : 0;
    toy->expected -= got > 0 ? (size_t)got : 0;
}

static void run_rank(struct toy *toy)
{
    corale_host host = {toy->rank, RANKS, toy_allgather, toy_progress, toy};
    corale_team *team = NULL;
    if (corale_team_create(&host, &team) != CORALE_OK)
        errx(1, "%s", corale_error());

    /* Rank 0 blocks in this send until rank 1, which is inside corale by then, takes the letter. */
    static const char letter[LETTER_BYTES];
    toy->expected = toy->rank == 1 ? sizeof letter : 0;
    if (toy->rank == 0 && write(toy->to_right, letter, sizeof letter) != sizeof letter)
        err(1, "write");

    int32_t sum = toy->rank + 1;
    if (corale_allreduce(team, CORALE_IN_PLACE, &sum, 1, CORALE_INT32, CORALE_SUM) != CORALE_OK)
        errx(1, "%s", corale_error());
    printf("rank %d: the sum is %d\n", toy->rank, sum);
    corale_team_free(team);
}

int main(void)
{
    int pipes[RANKS][2];
    for (int rank = 0; rank < RANKS; rank++)
        if (pipe(pipes[rank]) != 0)
            err(1, "pipe");
    for (int rank = 0; rank < RANKS; rank++) {
        pid_t child = fork();
        if (child < 0)
            err(1, "fork");
        if (child == 0) {
            run_rank(&(struct toy){rank, pipes[rank][0], pipes[(rank + 1) % RANKS][1], 0});
            return 0;
        }
    }
    int failed = 0;
    for (int status = 0; wait(&status) > 0;)
        failed |= status != 0;
    return failed;
}
