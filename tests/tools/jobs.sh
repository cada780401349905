#!/bin/bash
# Real jobs, started through the command. Runs inside tests/hosts/isolate.
# shellcheck source=harness.sh
. "$(dirname "$0")/harness.sh"

export CORALE_REPORT=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 UCX_TLS=self,sm
solver=$BUILD/examples/solver

# Ten steps on two ranks: the eigenvalue is 16 * 17 / 2, after a barrier and two calls a step.
solves() {
    exits 0 "$@" 10
    says "eigenvalue 136.000" "corale: served 21 of 21 "
}

# Like ssh, it drops the environment. The "other host" is this one.
remote_shell() {
    # shellcheck disable=SC2016
    script ./ssh 'while [ "$1" != elsewhere ]; do shift; done; shift' \
        'exec env -i PATH="$PATH" TMPDIR="$TMPDIR" ASAN_OPTIONS="$ASAN_OPTIONS" sh -c "$*"'
    remote=(--host elsewhere:2 --mca plm_rsh_agent "$PWD/ssh" --mca rtc ^hwloc)
}

test_the_component_and_settings_reach_another_host() {
    remote_shell
    solves "$corale" run mpirun.openmpi "${remote[@]}" -n 2 "$solver-openmpi"
}

test_the_preload_reaches_every_program_of_a_job_on_another_host() {
    remote_shell
    solves "$corale" run --route preload mpirun.openmpi "${remote[@]}" -n 1 "$solver-openmpi" 10 : -n 1 "$solver-openmpi"
}

test_open_mpis_own_variable_list_is_extended() {
    remote_shell
    solves "$corale" run --route preload mpirun.openmpi "${remote[@]}" --mca mca_base_env_list A=1 -n 2 "$solver-openmpi"
}

test_hydra_gets_the_preload_even_when_told_to_forward_nothing() {
    solves "$corale" run mpirun.mpich -genvlist ASAN_OPTIONS,UCX_TLS -n 2 "$solver-mpich"
}

test_the_exports_of_env_reach_another_host() {
    remote_shell
    eval "$("$corale" env mpirun.openmpi)"
    solves mpirun.openmpi "${remote[@]}" -n 2 "$solver-openmpi"
}

test_run_exits_as_the_job_does() {
    exits 7 "$corale" run mpirun.mpich -n 1 sh -c 'exit 7'
}

test_doctor_sees_corale_load() {
    exits 0 "$corale" doctor mpirun.openmpi
    says component "corale served 1 of 1"
    exits 0 "$corale" doctor mpirun.mpich -n 3
    says libcorale-pmpi-mpich.so "corale served 1 of 1"
}

test_doctor_sees_a_job_run_without_corale_and_a_bad_setting() {
    CORALE_RADIX=1 OMPI_MCA_coll=^corale exits 1 "$corale" doctor mpirun.openmpi
    says "the job ran, but without corale" "CORALE_RADIX: " Remedy
}

test_doctor_sees_a_missing_launcher_and_a_read_only_dev_shm() {
    exits 1 unshare --mount sh -c "mount -t tmpfs -o ro shm /dev/shm && '$corale' doctor no-such-mpirun"
    says "no-such-mpirun: command not found" "corale uses memfd"
}

test_the_corale_mpi_example_sums_across_two_nodes() {
    exits 0 "$SOURCE/tests/netpath/cluster" 2+2 openmpi "$BUILD/examples/nodes-openmpi"
    says "rank "{0,1,2,3}": the last sum is 1000000"
}

# Python is not built with the sanitizer's runtime.
if [[ $SANITIZED == false ]]; then
    test_an_mpi4py_program_is_served() {
        exits 0 "$corale" run mpirun.openmpi -n 3 /usr/bin/python3 "$SOURCE/examples/pi.py"
        says "pi is 3.14159265" "corale: served 3 of 3 "
    }
fi

run_tests
