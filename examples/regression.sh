#!/bin/bash
# usage: ./regression.sh ROOT CYCLES [RECORD_OPTION...]
# A night's regression over the examples, once they are built: every test in three configurations.
# The bench runs for a multiple of CYCLES.
set -u
root=$1 cycles=$2 options=("${@:3}")

run() {
    local name=$1
    shift
    refail record --in "$root" --name "$name" --label "config=$config" "${options[@]}" -- "$@"
}

run_all() {
    local journal=$config.journal

    case $config in
        small-cache) export CACHE_SLOTS=2 ;;
        embedded) options+=(--limit fsize=64K) ;;
    esac
    run counter_smoke vvp byte_counter.vvp -none
    run counter_burst vvp byte_counter.vvp -none +CYCLES=$((3 * cycles))
    run counter_soak vvp byte_counter.vvp -none +CYCLES=$((10 * cycles))
    run cache_single ./cache a
    run cache_pair ./cache a b
    run cache_repeat ./cache a b a b
    run cache_scan ./cache a b c d e f
    run cache_reverse ./cache f e d c b a
    run cache_hot ./cache a a a a b
    run cache_wide ./cache {a..z}
    run journal_write ./journal "$journal"
    run journal_discard ./journal /dev/null
    # Stands for a scratch disk that is full.
    [[ $config != default ]] || run journal_scratch ./journal /dev/full
    for _ in 1 2; do
        run ledger_deposit ./ledger
    done
    rm -f "$journal"
}

for config in default small-cache embedded; do
    (run_all) >/dev/null 2>&1
done
