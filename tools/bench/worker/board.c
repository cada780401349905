#include "board.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STAMP (0x636f72616c65ULL ^ sizeof(struct board))

/* A meeting is announced this far ahead, so that every rank has read of it in time. */
enum { NOTICE_NS = 1400, NOTICE_PER_RANK_NS = 50 };
enum { SPINS_BEFORE_IDLING = 1 << 22 };

static struct board *map(int descriptor)
{
    void *mapped = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

struct board *board_create(int *descriptor)
{
    *descriptor = memfd_create("corale-bench", MFD_CLOEXEC);
    if (*descriptor < 0)
        return NULL;
    struct board *board = ftruncate(*descriptor, sizeof *board) == 0 ? map(*descriptor) : NULL;
    if (!board) {
        close(*descriptor);
        return NULL;
    }
    board->stamp = STAMP;
    board->owner = getpid();
    sched_getaffinity(0, sizeof board->allowed, &board->allowed);
    return board;
}

struct board *board_open(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    struct stat about;
    uint64_t stamp = 0;
    bool ours = fstat(descriptor, &about) == 0 && (size_t)about.st_size == sizeof(struct board) &&
                read(descriptor, &stamp, sizeof stamp) == sizeof stamp && stamp == STAMP;
    errno = EPROTO;
    struct board *board = ours ? map(descriptor) : NULL;
    close(descriptor);
    return board;
}

void board_close(struct board *board)
{
    munmap(board, sizeof *board);
}

void board_fail(struct board *board, const char *format, ...)
{
    if (atomic_exchange(&board->complained.value, 1) == 0) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(board->complaint, sizeof board->complaint, format, arguments);
        va_end(arguments);
    } else {
        usleep(100000); /* an exit ends the job, and the first rank may still be writing */
    }
    _exit(EXIT_FAILURE);
}

void board_bind(struct board *board, int cpu)
{
    cpu_set_t mask = board->allowed;
    if (cpu != UNBOUND) {
        CPU_ZERO(&mask);
        CPU_SET((size_t)cpu, &mask);
    }
    if (sched_setaffinity(0, sizeof mask, &mask) != 0)
        board_fail(board, "cannot bind a rank to CPU %d: %m", cpu);
}

int64_t board_await(const struct member *member, const struct flag *flag, int64_t stale)
{
    int64_t value = 0;
    long spins = member->board->crowded ? 0 : SPINS_BEFORE_IDLING;
    while ((value = atomic_load_explicit(&flag->value, memory_order_acquire)) == stale)
        if (spins-- <= 0) {
            if (member->idle)
                member->idle();
            sched_yield();
        }
    return value;
}

int64_t board_meet(struct member *member)
{
    struct board *board = member->board;
    if (atomic_fetch_add(&board->arrived.value, 1) + 1 == ++member->meetings * board->ranks)
        atomic_store(&board->start.value, now_ns() + NOTICE_NS + (int64_t)NOTICE_PER_RANK_NS * board->ranks);
    member->start = board_await(member, &board->start, member->start);
    while (now_ns() < member->start)
        ;
    return member->start;
}

int64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(double *values, size_t count, double fraction)
{
    qsort(values, count, sizeof *values, by_value);
    return values[(size_t)((double)count * fraction)];
}
