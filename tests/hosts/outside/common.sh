# shellcheck shell=sh
# What the scripts of this folder share. They keep downloads, builds and logs in $CACHE.
outside=$(dirname "$(realpath "$0")")
fixtures=$(dirname "$outside")
BUILD=$(realpath "${BUILD:-build}")
CACHE=${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/corale-suites}
CONDA=${CONDA:-$CACHE/conda}
export BUILD CACHE
mkdir -p "$CACHE"

# launch ROUTE RANKS PROGRAM...; $WRAPPER, such as `nice`, goes in front of each job.
launch() {
    ${WRAPPER-} "$fixtures/isolate" "$fixtures/route" "$@"
}

# Prints the share of calls that corale served, over the reports on the standard input.
# Fails unless the percentage is above the argument.
share() {
    awk -v least="$1" '/^corale: served/ { served += $3; all += $5 }
        END { percent = all ? 100 * served / all : 0
              printf "%d of %d calls (%.2f%%)\n", served, all, percent
              exit percent <= least }'
}

# conda NAME PACKAGE: makes $CONDA/NAME, unless it is there.
conda() {
    [ -d "$CONDA/$1/conda-meta" ] || micromamba create -qy -p "$CONDA/$1" --override-channels -c conda-forge "$2"
}

# Intel's launcher finds its parts through these.
use_intel_mpi() {
    conda impi impi_rt
    export I_MPI_ROOT="$CONDA/impi" PATH="$CONDA/impi/bin:$PATH" LD_LIBRARY_PATH="$CONDA/impi/lib" MPIRUN=mpiexec
}
