#!/bin/bash
# The commands that need no MPI.
# shellcheck source=harness.sh
. "$(dirname "$0")/harness.sh"

two_sockets='package:2 [numa] l3:2 core:4 pu:1'

test_every_command_has_help_and_a_man_page_entry_and_refuses_a_bad_option_by_name() {
    local command
    for command in run env doctor topo settings bench tune; do
        exits 0 "$corale" --help
        says "  $command "
        exits 0 "$corale" "$command" --help
        says "Usage: corale $command" "Example:"
        exits 2 "$corale" "$command" --frobnicate
        says "--frobnicate: unknown option"
        grep -Eq "^(.fB|.B )$command" "$SOURCE/man/corale.1"
    done
}

test_misuse_is_named() {
    exits 2 "$corale" frobnicate
    says "frobnicate: unknown command"
    exits 2 "$corale" topo --ranks many
    says "--ranks many"
    exits 2 "$corale" topo --ranks 0
    says "--ranks"
    exits 2 "$corale" topo --ranks 4 --root 4
    says "--root 4: expected 0 to 3"
    exits 2 "$corale" topo 4
    says "4: unexpected argument"
    exits 2 "$corale" topo --topology no-such.xml
    says "--topology" no-such.xml
    exits 2 "$corale" run --route scenic true
    says "--route scenic"
    exits 2 "$corale" run
    says "expected a command"
    exits 127 "$corale" run no-such-launcher
    says "no-such-launcher: command not found"
}

test_output_that_cannot_be_written_is_a_failure() {
    exits 1 sh -c "'$corale' settings >/dev/full"
    says "cannot write"
}

test_topo_groups_ranks_and_makes_the_root_lead_its_groups() {
    exits 0 "$corale" topo --ranks 16 --root 6 --topology "$two_sockets"
    output=$(tr -s ' ' <<<"$output")
    says "package 0 leader 6 ranks 0-7" "package 1 leader 8 ranks 8-15" "L3 1 leader 6 ranks 4-7" "8 <- 9-12"
}

test_topo_reads_hwloc_xml_like_the_description_that_made_it() {
    lstopo-no-graphics --input "$two_sockets" machine.xml
    diff <("$corale" topo -n 16 --topology machine.xml | tail -n +2) \
        <("$corale" topo -n 16 --topology "$two_sockets" | tail -n +2)
}

test_topo_draws_a_tree_that_reaches_every_rank() {
    local tree
    for tree in --dot --dot-fan-out; do
        "$corale" topo --ranks 37 --root 9 --topology "$two_sockets" "$tree" | dot -Tplain >plain
        [[ $(grep -c ^node plain) == 37 && $(awk '/^edge/ { print $3 }' plain | sort -u | wc -l) == 36 ]]
    done
}

test_topo_shows_the_exact_limits_of_a_tuning_file() {
    printf 'corale-tuning 1\r\nmachine any\r\n\r\nAllreduce any 100 flat\r\nallreduce any 3k slices\r\n' >tuning
    echo 'allreduce any any tree' >>tuning
    CORALE_TUNING=tuning exits 0 "$corale" topo --ranks 4
    says "flat to 100 B, then slices to 3 KiB, then tree"
}

test_settings_shows_the_value_in_force_and_names_a_bad_one() {
    CORALE_TIMEOUT=2.5 exits 0 "$corale" settings timeout
    says "CORALE_TIMEOUT=2.5  (default 0)"
    omits CORALE_REPORT
    CORALE_RADIX=1 exits 1 "$corale" settings
    says "CORALE_RADIX: "
    exits 2 "$corale" settings colour
    says "colour: there is no such setting"
}

test_the_settings_page_is_current() {
    "$SOURCE/scripts/settings-page" "$corale" | diff "$SOURCE/docs/settings.md" - ||
        fail "docs/settings.md is stale: see scripts/settings-page"
}

completes() {
    # shellcheck disable=SC2034
    local COMP_WORDS=("$corale" "$@") COMP_CWORD=$# COMPREPLY=()
    # shellcheck source=/dev/null
    . "$SOURCE/tools/corale.bash"
    _corale "$corale" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    output=" ${COMPREPLY[*]} "
}

test_bash_completes_commands_options_and_settings() {
    completes t
    says " topo "
    completes topo --r
    says " --ranks --root "
    completes run --route c
    says " component "
    completes settings fan
    says " fan_out "
    completes run --route preload mpirun --r
    omits --route
}

test_processes_without_mpi_sum_bf16() {
    for rank in 0 1 2; do
        "$BUILD/examples/bf16_allreduce" "example-$$" $rank 3 >>sums &
    done
    wait
    exits 0 cat sums
    says "rank "{0,1,2}": the sum is 3"
}

test_a_toy_library_embeds_the_engine() {
    exits 0 "$BUILD/examples/embed"
    says "rank "{0,1,2,3}": the sum is 10"
}

run_tests
