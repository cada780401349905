#include "study.h"

#include "cli.h"
#include "lasting.h"
#include "progress.h"
#include "worker/element.h"
#include "worker/measure.h"
#include "worker/native.h"

#include <corale_lab.h>

#include <limits.h>

/* Cells in the whole study, not counting extra rounds. */
struct work {
    size_t planned, done;
};

/* The set-ups that are compared with each other: those with the same ranks and binding. */
struct heat {
    struct study *study;
    size_t first, count;
    struct series *series; /* by cell, then set-up */
    bool *settled;         /* by cell: it needs no further round */
    bool *abandoned;       /* by set-up */
    size_t *queued;        /* the cells on the current board */
    struct work *work;
};

static bool is_wanted(const struct study *study, const struct setup *setup, size_t cell)
{
    return !study->wants || study->wants(setup, &study->cells.at[cell]);
}

static size_t wanted_cells(const struct study *study, size_t setup)
{
    size_t count = 0;
    for (size_t cell = 0; cell < study->cells.count; cell++)
        count += is_wanted(study, &study->setups.at[setup], cell);
    return count;
}

static void show_progress(const struct job *job, void *context)
{
    const struct heat *heat = context;
    const struct board *board = job->board;
    size_t done = (size_t)board->done.value;
    if (done < board->count)
        progress_show((double)(heat->work->done + done) / (double)heat->work->planned,
                      text("%s: %s", job->setup->label, cell_title(&board->cells[done])));
}

/* The buffers of all ranks get half of the memory, and MPI's displacements are ints. */
static bool is_too_large(const struct study *study, const struct cell *cell, const struct setup *setup)
{
    enum { LONGEST_EXCHANGE = 32 << 20 };
    static size_t memory;
    memory = memory ?: corale_machine_memory();
    size_t blocks = cell_blocks(cell, setup->ranks);
    if (study->spares_long_exchanges && cell_traits(cell)->rooted == UNROOTED && blocks * cell->size > LONGEST_EXCHANGE)
        return true;
    size_t stretch = cell->corner == CORNER_STRIDED || cell->corner == CORNER_UNEVEN ? 2 : 1;
    size_t buffer = stretch * cell_count(cell) * element_extent(cell->basic) * blocks;
    return 2 * buffer * (size_t)setup->ranks > memory / 2 || (setup->route != VIA_NATIVE && buffer > INT_MAX);
}

static struct series *series_of(const struct heat *heat, size_t setup, size_t cell)
{
    return &heat->series[cell * heat->count + setup];
}

static void queue_cells(struct heat *heat, size_t setup, size_t from, struct job *job)
{
    struct board *board = job->board;
    for (size_t i = from; i < heat->study->cells.count; i++) {
        const struct cell *cell = &heat->study->cells.at[i];
        struct series *series = series_of(heat, setup, i);
        if (heat->settled[i] || (series->count && series->at[series->count - 1].outcome != OUTCOME_TIMED))
            continue;
        if (!is_wanted(heat->study, job->setup, i))
            continue;
        if (is_too_large(heat->study, cell, job->setup)) {
            APPEND(*series, (struct timing){OUTCOME_TOO_LARGE});
        } else if (cell->corner == CORNER_LATE && board->crowded) {
            APPEND(*series, (struct timing){OUTCOME_UNSUPPORTED});
        } else {
            heat->queued[board->count] = i;
            board->cells[board->count++] = *cell;
        }
    }
}

static void complain(struct heat *heat, const struct job *job, const struct cell *cell, const char *trouble)
{
    progress_clear();
    cli_warn("%s, %s%s: %s", job->setup->label, setup_seating_text(job->setup),
             cell ? text(", %s", cell_title(cell)) : "", trouble);
    heat->study->troubled = true;
}

static void time_natively(struct member *member, void *unused)
{
    (void)unused;
    native_join(member);
    measure_cells(member);
}

static const char *launch(struct heat *heat, struct job *job)
{
    struct study *study = heat->study;
    if (study->deadline)
        job->deadline = now_ns() + (study->deadline - now_ns()) / (int64_t)(heat->work->planned - heat->work->done) *
                                       (int64_t)job->board->count;
    job->watch = show_progress;
    job->watcher = heat;
    job->board->cell_ns = study->cell_ns;
    job->board->floors = study->floors;
    job->board->late_ns = study->late_ns;
    if (job->setup->route == VIA_NATIVE)
        return job_run_forked(job, time_natively, NULL);
    const char *trouble = job_run_mpi(job, &study->starter);
    if (*job->board->library)
        study->library = text("%s", job->board->library);
    return trouble ?: (size_t)job->board->done.value < job->board->count ? "the launcher ran no benchmark" : NULL;
}

/* Returns the cell to go on from: a cell that ends its job should not cost the user all later ones. */
static size_t run_job(struct heat *heat, size_t setup, size_t from)
{
    struct job job = job_create(&heat->study->setups.at[heat->first + setup]);
    const struct board *board = job.board;
    queue_cells(heat, setup, from, &job);
    const char *trouble = board->count ? launch(heat, &job) : NULL;
    size_t done = (size_t)board->done.value;
    for (size_t i = 0; i < done; i++) {
        APPEND(*series_of(heat, setup, heat->queued[i]), board->timings[i]);
        if (board->timings[i].outcome == OUTCOME_WRONG)
            complain(heat, &job, &board->cells[i], "WRONG RESULT");
    }
    bool blames_cell = trouble && board->began.value && done < board->count;
    if (trouble)
        complain(heat, &job, blames_cell ? &board->cells[done] : NULL, trouble);
    if (blames_cell)
        APPEND(*series_of(heat, setup, heat->queued[done]), (struct timing){OUTCOME_FAILED});
    heat->abandoned[setup] = trouble && !done;
    job_free(&job);
    return blames_cell && done ? heat->queued[done] + 1 : heat->study->cells.count;
}

static bool has_time(const struct study *study)
{
    return !study->deadline || now_ns() < study->deadline;
}

/* Cells that cannot yet be compared get up to as many rounds again. */
static void run_heat(struct heat *heat)
{
    struct study *study = heat->study;
    for (int round = 0; round <= 2 * study->rounds; round++) {
        bool extra = round >= study->rounds;
        if (extra && study->deadline)
            break;
        for (size_t setup = 0; setup < heat->count; setup++) {
            for (size_t from = 0; from < study->cells.count && !heat->abandoned[setup] && has_time(study);)
                from = run_job(heat, setup, from);
            heat->work->done += extra ? 0 : wanted_cells(study, heat->first + setup);
        }
        for (size_t cell = 0; cell < study->cells.count && round + 1 >= study->rounds; cell++)
            heat->settled[cell] =
                match_series(series_of(heat, 0, cell), heat->count, study_result(study, heat->first, cell));
    }
}

void study_run(struct study *study)
{
    size_t cells = study->cells.count;
    struct work work = {0};
    for (size_t setup = 0; setup < study->setups.count; setup++)
        work.planned += (size_t)study->rounds * wanted_cells(study, setup);
    study->results = lasting(cells * study->setups.count, sizeof *study->results);
    for (size_t first = 0, count = 0; (count = setups_alike(study->setups, first)); first += count) {
        if (first > 0 && study->save)
            study->save(study, study->saver);
        run_heat(&(struct heat){study, first, count, lasting(cells * count, sizeof(struct series)),
                                lasting(cells, sizeof(bool)), lasting(count, sizeof(bool)),
                                lasting(cells, sizeof(size_t)), &work});
    }
    progress_clear();
}
