/* corale doctor */
#include "bench/cores.h"
#include "cli.h"
#include "commands.h"
#include "installation.h"
#include "launch.h"
#include "system.h"
#include "variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOB_SECONDS = 60, EXIT_TIMED_OUT = 124 };
enum verdict { FINE, NOTE, PROBLEM };

static const struct usage usage = {
    "[LAUNCHER [ARGUMENT...]]",
    "Checks this machine, and starts a small job to see whether corale really loads. The job has two ranks, unless\n"
    "you give the launcher's options. Exits with 1 if there is a problem.",
    "corale doctor mpirun -n 4 --bind-to core",
};

static int problems;

static void report(enum verdict verdict, const char *subject, const char *finding, const char *remedy)
{
    static const char *const verdicts[] = {"ok", "note", "PROBLEM"};
    problems += verdict == PROBLEM;
    printf("%-8s %-14s %s\n", verdicts[verdict], subject, finding);
    if (remedy)
        printf("%-23s Remedy: %s\n", "", remedy);
    fflush(stdout);
}

static void check_settings(void)
{
    static const char remedy[] = "correct or unset it; `corale settings` lists them all";
    struct words set = variables_set();
    if (corale_settings_check() != CORALE_OK)
        report(PROBLEM, "settings", corale_error(), remedy);
    else if (variables_misspelt())
        report(PROBLEM, "settings", variables_misspelt(), remedy);
    else
        report(FINE, "settings", set.count ? words_quoted(set.at) : "all at their defaults", NULL);
}

static void check_shared_memory(const corale_machine *machine)
{
    struct statvfs about;
    if (machine->uses_dev_shm && statvfs("/dev/shm", &about) == 0)
        report(FINE, "/dev/shm", text("%lu MiB free", about.f_bavail * about.f_frsize >> 20), NULL);
    else
        report(NOTE, "/dev/shm", "absent, read-only or too small: corale uses memfd instead, but your MPI may need it",
               "mount a larger tmpfs there, as with docker run --shm-size=1g");
}

static void check_quota(const corale_machine *machine)
{
    if (machine->cpu_quota > 0 && machine->cpu_quota < machine->cpus)
        report(NOTE, "CPU quota",
               text("%.2f of %d CPUs: more ranks than that must yield as they wait", machine->cpu_quota, machine->cpus),
               "start fewer ranks, or give the container whole CPUs, as with docker run --cpuset-cpus");
    else
        report(FINE, "CPU quota", text("all %d CPUs are usable", machine->cpus), NULL);
}

/* A child reads its parent: like one rank and another, and unlike the reverse, Yama restricts that. */
static void check_cross_memory_attach(void)
{
    static char byte;
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        struct iovec place = {&byte, 1};
        _exit(process_vm_readv(getppid(), &place, 1, &place, 1, 0) != 1);
    }
    if (child > 0)
        waitpid(child, &status, 0);
    const char *finding = status != 0 ? "denied, so the root of a large scatter must copy every block"
                          : prctl(PR_GET_SECCOMP) > 0
                              ? "allowed; under this seccomp filter, only CORALE_CROSS_MEMORY=yes uses it"
                              : "allowed";
    report(FINE, "cross-memory", text("attach is %s", finding), NULL);
}

static void check_binding(const struct route *route, const corale_machine *machine, const char *output)
{
    static const char *const remedies[] = {
        [LAUNCHER_OTHER] = "have the launcher bind each rank to a core",
        [LAUNCHER_OPEN_MPI] = "add --bind-to core",
        [LAUNCHER_HYDRA] = "add -bind-to core; under Intel MPI, set I_MPI_PIN_DOMAIN=core",
        [LAUNCHER_SLURM] = "add --cpu-bind=cores",
    };
    long cpus = strtol(text_after(output, "corale-probe: cpus") ?: "0", NULL, 10);
    bool unbound = cpus > 1 && cpus >= machine->cpus;
    if (unbound || cpus > cores_cpus_per_group())
        report(NOTE, "binding",
               text("ranks are %s, so corale cannot group them by cache and NUMA node",
                    unbound ? "unbound" : "bound too loosely"),
               remedies[route->launcher.kind]);
    else
        report(FINE, "binding", text("a rank may run on %ld of %d CPUs", cpus, machine->cpus), NULL);
}

static const char *probe_file(void)
{
    return installation_find("../tools/corale-probe", "corale/corale-probe");
}

struct outcome {
    const char *command;
    const char *output;
    int status;
};

static struct outcome run_probe(const struct route *route, const char *const *launcher, const char *const *options)
{
    struct words job = {0};
    words_add_all(&job, launcher);
    words_add_all(&job, job.count == 1 ? options : NULL);
    words_add_all(&job, (const char *[]){probe_file(), route->mpi.library, NULL});
    struct launch launch = launch_command(route, job.at);
    struct outcome outcome = {launch_quoted(&launch)};
    outcome.output = output_of(text("timeout --foreground -k 5 %d %s", JOB_SECONDS, outcome.command), &outcome.status);
    return outcome;
}

static void report_failed_job(const char *finding, const char *remedy, const struct outcome *job)
{
    report(PROBLEM, "loading", finding, remedy);
    printf("\n$ %s\n%s\n", job->command, job->output);
}

static void check_loading(const struct route *route, const corale_machine *machine, const char *const *launcher)
{
    setenv("CORALE_REPORT", "1", 1);
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0); /* the probe writes no file */
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
    struct outcome job = run_probe(route, launcher, (const char *[]){"-n", "2", NULL});
    if (strstr(job.output, "not enough slots")) /* only on demand: in Open MPI 5 the option also turns binding off */
        job = run_probe(route, launcher, (const char *[]){"-n", "2", "--oversubscribe", NULL});
    const char *served = text_after(job.output, "corale: served");
    if (job.status != 0)
        report_failed_job(job.status == EXIT_TIMED_OUT ? text("the job did not end within %d s", JOB_SECONDS)
                                                       : text("the job ended with status %d", job.status),
                          "see its output below, and try the launcher without corale", &job);
    else if (!served)
        report_failed_job("the job ran, but without corale",
                          "remove any MCA setting that leaves corale out of `coll`, or use --route preload", &job);
    else if (starts_with(served, "0 "))
        report_failed_job("corale loaded, but served nothing", "see the reason in the report below", &job);
    else
        report(FINE, "loading", text("a job ran, and corale served %s", served), NULL);
    if (job.status == 0)
        check_binding(route, machine, job.output);
}

static void check_mpi(const struct route *route, const corale_machine *machine, const char *const *launcher)
{
    if (!path_of_program(*launcher)) {
        report(PROBLEM, "MPI", text("%s: command not found", *launcher), "install an MPI, or name its launcher");
        return;
    }
    if (route->mpi.abi != ABI_UNKNOWN)
        report(FINE, "MPI", text("%s (%s)", route->mpi.name, route->mpi.library ?: "library not found"), NULL);
    if (route->obstacle) {
        report(PROBLEM, "route", route->obstacle, NULL);
        return;
    }
    report(FINE, "route", text("%s (%s)", route_names[route->kind], route->plugin), NULL);
    if (!probe_file())
        report(PROBLEM, "loading", "corale-probe is missing", "install corale again");
    else if (!route->mpi.library)
        report(PROBLEM, "loading", "the MPI library is not beside the launcher", "name your program with --mpi");
    else
        check_loading(route, machine, launcher);
}

int doctor_command(int argc, const char **argv)
{
    const char **words = cli_parse(argc, argv, route_options, &usage);
    const char *const *launcher = *words ? words : (const char *[]){"mpirun", NULL};
    struct route route = route_for(launcher);
    corale_machine machine = {0};
    if (corale_machine_describe(&machine) == CORALE_OK)
        report(FINE, "corale", text("%s with %s kernels on %s", corale_version(), machine.kernels, machine.name), NULL);
    else
        report(PROBLEM, "corale", corale_error(), NULL);
    check_settings();
    check_shared_memory(&machine);
    check_quota(&machine);
    check_cross_memory_attach();
    check_mpi(&route, &machine, launcher);
    return problems > 0;
}
