# Sourced by each test script. Every function named test_* runs in a subshell, in an empty directory of its own.
# shellcheck shell=bash
set -u

corale=$BUILD/tools/corale
# The hosts leak, and a preload comes before the sanitizer's runtime.
export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0

fail() {
    printf '%s\n' "$@"
    exit 1
}

# exits STATUS COMMAND...: leaves all that it printed in $output.
exits() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    [[ $status == "$1" ]] || fail "expected status $1, not $status, from: ${*:2}" "$output"
}

# says TEXT...: each occurs in the latest output.
says() {
    local text
    for text; do
        [[ $output == *"$text"* ]] || fail "expected '$text' in:" "$output"
    done
}

omits() {
    [[ $output != *"$1"* ]] || fail "did not expect '$1' in:" "$output"
}

# script PATH LINE...
script() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
    chmod +x "$1"
}

run_tests() {
    local name status failed=0
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    [[ -x $corale ]] || fail "$corale is not built"
    for name in $(compgen -A function test_); do
        mkdir "$scratch/$name"
        (
            set -e
            cd "$scratch/$name"
            "$name"
        )
        status=$?
        ((status == 0)) && echo "ok      $name" || echo "FAILED  $name"
        failed=$((failed | status))
    done
    return "$failed"
}
