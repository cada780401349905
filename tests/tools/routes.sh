#!/bin/bash
# What `corale run` and `corale env` would do under launchers that are not installed: stand-ins print their banners.
# shellcheck source=harness.sh
. "$(dirname "$0")/harness.sh"

hosts=$(realpath "$BUILD/src/hosts")
mpich_preload=$hosts/libcorale-pmpi-mpich.so
open_mpi_program=$BUILD/examples/solver-openmpi
mpich_program=$BUILD/examples/solver-mpich

# stand_in PREFIX BANNER LIBRARY
stand_in() {
    script "$1/bin/mpirun" "echo '$2'"
    mkdir "$1/lib"
    touch "$1/lib/$3"
}

plans() {
    exits 0 "$corale" run --dry-run "$@"
}

test_another_open_mpi_gets_the_preload_and_keeps_its_own_library() {
    stand_in other "mpirun (Open MPI) 5.99.0" libmpi.so.40
    plans other/bin/mpirun -n 2 ./app
    says "mpirun -x LD_PRELOAD=$hosts/libcorale-pmpi.so:$(pwd -P)/other/lib/libmpi.so.40 -n 2 ./app"
    exits 1 "$corale" run --route component other/bin/mpirun ./app
    says "Open MPI 5.99.0: " "--route preload"
}

test_the_same_version_from_another_build_gets_the_preload() {
    stand_in other "$(mpirun.openmpi --version | head -n 1)" libmpi.so.40
    plans other/bin/mpirun ./app
    says libcorale-pmpi.so
}

test_an_open_mpi_of_another_abi_is_refused() {
    stand_in old "mpirun (Open MPI) 2.1.1" libmpi.so.20
    exits 1 "$corale" run old/bin/mpirun ./app
    says "no libmpi.so.40"
}

test_intel_mpi_gets_the_mpich_preload_even_behind_a_wrapper() {
    stand_in intel "Intel(R) MPI Library for Linux* OS, Version 2021.17 Build 1" libmpi.so.12
    CORALE_TIMEOUT=9 plans nice intel/bin/mpirun -n 2 ./app
    says "nice intel/bin/mpirun -genv LD_PRELOAD $mpich_preload -genv CORALE_TIMEOUT 9 -n 2 ./app"
}

test_srun_goes_by_the_program_and_extends_an_export_list() {
    script ./srun
    plans ./srun -n 2 "$open_mpi_program"
    says "OMPI_MCA_mca_base_component_path=$hosts/ompi:"
    CORALE_TIMEOUT=9 plans ./srun --export=NONE "$mpich_program"
    says "LD_PRELOAD=$mpich_preload" "--export=CORALE_TIMEOUT,LD_PRELOAD "
    SLURM_EXPORT_ENV=HOME plans --mpi mpirun.mpich ./srun --export ALL,A=1 python3
    says "SLURM_EXPORT_ENV=HOME,LD_PRELOAD " "--export ALL,A=1 python3"
}

test_the_users_own_preloads_and_component_path_are_kept() {
    LD_PRELOAD=libm.so.6 plans mpirun.mpich ./app
    says "-genv LD_PRELOAD libm.so.6:$mpich_preload"
    plans mpirun.mpich -env LD_PRELOAD mine.so ./app
    says "-env LD_PRELOAD mine.so:$mpich_preload"
    plans --route preload mpirun.openmpi -x LD_PRELOAD=mine.so ./app
    says "-x LD_PRELOAD=mine.so:$hosts/libcorale-pmpi.so"
    OMPI_MCA_mca_base_component_path=/mine plans mpirun.openmpi --mca mca_base_component_path /other ./app
    says "component_path=$hosts/ompi:/mine " "component_path $hosts/ompi:/other "
}

test_a_program_is_never_started_to_identify_it() {
    script ./mpirun_tests "touch started"
    plans --mpi mpirun.mpich ./mpirun_tests
    [[ ! -e started ]]
}

test_no_mpi_at_all_is_an_error_with_a_remedy() {
    script ./job
    PATH=/nowhere exits 1 "$corale" run ./job
    says "found no MPI" --mpi
}

test_a_misspelt_setting_is_pointed_out() {
    CORALE_REPROT=1 plans mpirun.mpich ./app
    says "CORALE_REPROT is not a setting"
}

test_env_keeps_any_value_as_text_and_can_be_applied_twice() {
    local awkward="a 'b' \"c\" \$(touch ran) \`touch ran\`; \\"$'\n*' first
    eval "$(CORALE_TUNING=$awkward "$corale" env mpirun.openmpi)"
    [[ $(printenv OMPI_MCA_coll_corale_tuning) == "$awkward" && ! -e ran ]]
    first=$(printenv OMPI_MCA_mca_base_component_path)
    eval "$("$corale" env mpirun.openmpi)"
    [[ $(printenv OMPI_MCA_mca_base_component_path) == "$first" ]]
}

run_tests
