# shellcheck shell=sh
# What the scripts of this folder share. They keep downloads, builds and logs in $CACHE.
outside=$(dirname "$(realpath "$0")")
fixtures=$(dirname "$outside")
BUILD=$(realpath "${BUILD:-build}")
CACHE=${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/corale-suites}
export BUILD CACHE
mkdir -p "$CACHE"

# launch ROUTE RANKS PROGRAM...; $WRAPPER, such as `nice`, goes in front of each job.
launch() {
    ${WRAPPER-} "$fixtures/isolate" "$fixtures/route" "$@"
}

# The share of calls that corale served, over the reports on the standard input.
share() {
    awk '/^corale: served/ { served += $3; all += $5 }
         END { printf "%d of %d calls (%.2f%%)\n", served, all, all ? 100 * served / all : 0 }'
}
