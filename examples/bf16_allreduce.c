/* Processes without MPI sum their bf16 gradients.
 *
 *   for rank in 0 1 2; do ./bf16_allreduce training $rank 3 & done; wait
 */
#include <corale.h>

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 100000 };

/* A bf16 is the upper half of a float. */
union number {
    float value;
    uint32_t bits;
};

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "expected NAME RANK SIZE");
    int rank = (int)strtol(argv[2], NULL, 10);
    int size = (int)strtol(argv[3], NULL, 10);

    corale_team *team = NULL;
    if (corale_team_join(argv[1], rank, size, &team) != CORALE_OK)
        errx(1, "%s", corale_error());

    static uint16_t gradient[COUNT];
    union number mine = {.value = 0.5F * (float)(rank + 1)};
    for (int i = 0; i < COUNT; i++)
        gradient[i] = (uint16_t)(mine.bits >> 16);

    if (corale_allreduce(team, CORALE_IN_PLACE, gradient, COUNT, CORALE_BF16, CORALE_SUM) != CORALE_OK)
        errx(1, "%s", corale_error());

    union number sum = {.bits = (uint32_t)gradient[COUNT - 1] << 16};
    printf("rank %d: the sum is %g\n", rank, sum.value);
    corale_team_free(team);
    return 0;
}
