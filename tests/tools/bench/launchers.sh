#!/bin/bash
# corale bench through real launchers. Runs inside tests/hosts/isolate.
# shellcheck source=../harness.sh
. "$(dirname "$0")/../harness.sh"
# shellcheck source=columns.sh
. "$(dirname "$0")/columns.sh"

export CORALE_REPORT=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 UCX_TLS=self,sm

# One CPU makes the job crowded, so no round is added for cells at another distance.
cpu=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
bench() {
    taskset -c "$cpu" "$corale" bench --rounds 1 --seconds 0 --csv out.csv "$@"
}

test_open_mpi_is_timed_alone_and_through_both_routes() {
    exits 0 bench -n 3 -c all -s 40 --forms all --corners plain,in-place,strided,uneven,subteam --one-by-one \
        --routes mpi,component,preload mpirun.openmpi
    says "with Open MPI"
    local cells=$((17 * 4 + 15 + 16 + 6))
    [[ $(column route status <out.csv | tally) == "$cells component ok"$'\n'"$cells mpi ok"$'\n'"$cells preload ok" ]] ||
        fail "$output"
    [[ $(grep -c 'corale: served [1-9]' <<<"$output") == 2 ]] || fail "expected corale in two jobs:" "$output"
}

test_mpich_gets_its_own_worker_and_the_preload() {
    exits 0 bench -n 1 -c allreduce -s 8 --types double,bf16 mpirun.mpich
    says "with MPICH" "corale: served"
    [[ $(column route type status <out.csv | paste -s -d ,) == \
        "mpi double ok,preload double ok,mpi bf16 unsupported,preload bf16 unsupported" ]] || fail "$output"
    exits 2 bench --routes component mpirun.mpich
    says "use preload"
}

# The launcher ends the command as the second number of ranks starts.
# shellcheck disable=SC2016
test_a_comparison_that_is_cut_short_keeps_its_results() {
    printf '#!/bin/sh\nif [ "$2" = 2 ]; then kill $PPID; else exec mpirun.openmpi "$@"; fi\n' >launcher
    chmod +x launcher
    exits 143 bench --compare -n 1,2 -c barrier --forms blocking --corners plain --measure times --routes mpi ./launcher
    [[ $(column ranks status <out.csv | paste -s -d ,) == "1 ok,2 not run" ]] || fail "$output" "$(cat out.csv)"
}

test_a_baseline_with_corale_in_it_is_an_error() {
    exits 1 bench -n 1 -c barrier --routes mpi mpirun.openmpi -x "LD_PRELOAD=$BUILD/src/hosts/libcorale-pmpi.so"
    says "corale is loaded where the MPI should run alone"
}

test_a_wrong_result_is_reported_and_a_crash_costs_only_its_cell() {
    exits 1 bench -n 2 -c barrier,bcast,reduce,allreduce -s 64 --routes mpi mpirun.openmpi \
        -x "LD_PRELOAD=$BUILD/tests/tools/bench/libfaulty-mpi.so"
    says "bcast 64: WRONG RESULT" "reduce 64: a process"
    [[ $(column status <out.csv | paste -s -d ,) == ok,WRONG,FAILED,ok ]] || fail "$output"
}

run_tests
