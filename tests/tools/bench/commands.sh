#!/bin/bash
# corale bench and corale tune, on their own ranks. No test here depends on a time.
# shellcheck source=../harness.sh
. "$(dirname "$0")/../harness.sh"
# shellcheck source=columns.sh
. "$(dirname "$0")/columns.sh"

# Three ranks on one CPU are crowded on any machine, so they never spin for each other.
cpu=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
crowded() {
    taskset -c "$cpu" "$corale" bench --rounds 1 --seconds 0 "$@"
}

# Some containers forbid move_pages.
pages_are_hidden() {
    [[ $(crowded -n 1 --measure pages 2>&1) == *"move_pages: "* ]] && echo "skipped: the kernel hides where pages are"
}

test_every_collective_is_right_in_every_form_and_corner() {
    exits 0 crowded -n 5 -c all -s 40 --forms all --one-by-one --csv out.csv \
        --corners plain,in-place,strided,misaligned,uneven,subteam,back-to-back
    # 17 collectives in 3 forms and 2 corners; 16 with data in 2 corners; 15 in place; 6 with counts.
    [[ $(column status <out.csv | tally) == "$((17 * 5 + 16 * 2 + 15 + 6)) ok" ]] || fail "$output"
}

test_every_type_is_right_with_every_op_that_applies() {
    exits 0 crowded -n 3 -c scan -s 3000 --types all --ops all --csv out.csv
    # 9 integers, 6 reals, 4 complex types and 8 pairs. The user op takes all but the 4 pairs with padding.
    [[ $(column status <out.csv | tally) == "$((9 * 10 + 6 * 4 + 4 * 2 + 8 * 2 + 23)) ok" ]] || fail "$output"
}

test_ranks_with_a_core_each_get_a_floor_beside_their_times() {
    exits 0 "$corale" bench -n 2 -c bcast -s 4K --corners plain,late --rounds 1 -t 0 --csv out.csv
    [[ $(column method <out.csv) != batch* ]] || return 0 # this machine lacks two CPUs
    for name in median_ns p99_ns floor_ns private_floor_ns line_ns local_gbps cross_gbps; do
        [[ $(column "$name" <out.csv | grep -c '^[0-9]') == 2 ]] || fail "no $name in:" "$(cat out.csv)"
    done
}

test_every_collective_and_corner_has_a_floor_and_stays_right_after_its_rehearsal() {
    exits 0 "$corale" bench -n 2 -c all -s 8,40000 --corners all --rounds 1 -t 0 --csv out.csv
    [[ $(column method <out.csv) != batch* ]] || return 0 # this machine lacks two CPUs
    [[ $(column status private_floor_ns <out.csv | grep -cv '^\(ok\|other distance\) [1-9]') == 0 ]] || fail "$(cat out.csv)"
}

test_a_sweep_runs_each_combination_with_its_settings() {
    exits 0 crowded -n 2,3 -c allreduce -s 1K..4K --algorithm flat,slices --buffers private,shared --csv out.csv
    [[ $(column settings algorithm <out.csv | tally) == $'12 algorithm=flat flat\n12 algorithm=slices slices' ]] ||
        fail "$(cat out.csv)"
    says "summary" "native private algorithm=flat"
}

test_stored_results_carry_a_version_the_machine_and_the_settings() {
    CORALE_RADIX=7 exits 0 crowded -n 2 -c barrier --json - --csv out.csv
    says '"format": "corale-bench"' '"version": 1' '"radix": "7"' '"cores": 1'
    [[ $output == '{'* ]] || fail "more than JSON on standard output:" "$output"
    exits 0 cat out.csv
    says "# corale-bench 1" "# settings.radix: 7" "# machine.name: "
}

test_a_cell_that_cannot_fit_is_skipped() {
    exits 0 crowded -n 256 -c alltoall -s 1G
    says "too large"
}

test_pages_are_counted_where_they_are() {
    ! pages_are_hidden || return 0
    exits 0 crowded -n 2 --measure pages --csv out.csv
    local buffers
    buffers=$(awk -F, '/,buffer,/ { for (i = 12; i <= NF; i++) pages += $i } END { print pages }' out.csv)
    [[ $buffers == $((2 * 4194304 / $(getconf PAGESIZE))) ]] || fail "$(cat out.csv)"
}

test_a_set_up_that_fails_is_named_and_spares_the_others() {
    exits 1 crowded -n 2 -c barrier --placement node:999,first-touch --csv out.csv
    says "data_placement=node:999" "NUMA node 999"
    [[ $(column status <out.csv | tally) == $'1 not run\n1 ok' ]] || fail "$(cat out.csv)"
}

# shellcheck disable=SC2016
test_the_report_needs_no_other_file_and_keeps_text_as_text() {
    ! pages_are_hidden || return 0
    local name='<b>`touch run`,"=1'"'"
    printf 'corale-tuning 1\nmachine any\n' | tee "$name" >"${name//,/}"
    CORALE_TUNING=$name exits 0 crowded -n 2 -c bcast -s 8,64 --set "tuning=default,${name//,/}" --html out.html \
        --csv out.csv --measure times,pages
    [[ ! -e run && $(grep -c '^<svg' out.html) == 8 ]] || fail "expected a ratio map, curves and six maps of pages"
    ! grep -E '<b>|<\?xml|(src|href)=.[^#]' out.html || fail "unescaped text, or a link to another file"
    exits 0 cat out.csv
    says '"tuning=<b>`touch run`""=1'"'"'"' '# settings.tuning: <b>`touch run`  =1'
}

test_bad_options_are_refused_by_name() {
    local option
    for option in --ranks=0 --ranks=2000 --sizes=8x --sizes=64..8 '--sizes=,' --collectives=sum --types=half --ops=avg \
        --forms=lazy --corners=odd --binding=far --buffers=big --routes=mpi --rounds=0 --seconds=-1 --measure=air \
        --set=radix --compare --late-us=0; do
        exits 2 "$corale" bench "$option"
        says "${option%%=*}"
    done
    exits 2 "$corale" bench --radix 1
    says "radix = '1'"
    exits 2 "$corale" bench -c allreduce --ops band
    says "nothing to time"
    exits 2 "$corale" tune --ranks 1
    says --ranks
}

test_an_output_that_cannot_be_written_is_refused_before_measuring() {
    echo kept >old.csv
    exits 1 "$corale" bench --csv old.csv --html missing/out.html
    says "--html" "missing/out.html"
    PATH=/nowhere exits 1 "$corale" bench --csv old.csv --html out.html
    says gnuplot
    [[ $(ls) == old.csv && $(cat old.csv) == kept ]] || fail "files were changed"
}

test_tune_writes_a_file_that_the_engine_reads() {
    exits 0 taskset -c "$cpu" "$corale" tune --ranks 2 --sizes 8 -o 'my tuning'
    says "export CORALE_TUNING='$PWD/my tuning'"
    local algorithm
    algorithm=$(awk '$1 == "barrier" { print $4 }' 'my tuning')
    CORALE_TUNING='my tuning' exits 0 crowded -n 2 -c barrier
    [[ $algorithm != default ]] || algorithm=flat
    says "algorithm: ${algorithm:?}"
}

run_tests
