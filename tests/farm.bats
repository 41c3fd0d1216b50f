#!/usr/bin/env bats
# --via, through a real Slurm.

load lib/common
load lib/slurm

setup_file() {
    ((EUID != 0)) || slurm_start "$BATS_FILE_TMPDIR"
}

teardown_file() {
    ((EUID != 0)) || slurm_stop "$BATS_FILE_TMPDIR"
}

# The test fails if MODE is set. While $T/tmp/hold exists, one run takes it and waits.
setup() {
    ((EUID == 0)) || skip "slurmd needs root"
    common_setup
    CLEAN_ENV+=("SLURM_CONF=$SLURM_CONF")
    let_replays_write "$T/tmp"
    script t <<END
echo run >>"$T/tmp/runs"
rm "$T/tmp/hold" 2>/dev/null && { echo \$\$ >"$T/tmp/held"; exec sleep 600; }
[ -z "\$MODE" ] || { echo "ERROR: bug, job [\$SLURM_JOB_ID]"; exit 1; }
END
    run -1 clean MODE=ecc "$REFAIL" record -o "$T/rec" ./t
}

queue_is_empty() { [[ -z $(slurm squeue --noheader) ]]; }
jobs_named() { slurm squeue --noheader --states all --name "$1" | wc -l; }

@test "stability runs its replays as jobs, and no variable of the job reaches the test" {
    run -0 refail stability "$T/rec" -n 4 -j 2 --via 'srun -p short -J stable' --json
    assert_json '.records[0] | .verdict == "stable" and .replays == 4'
    assert_equal "$(jobs_named stable)" 4
    assert_equal "$(find "$T/rec" -name '.refail-*')" ''
}

@test "an experiment runs through the farm too" {
    run -0 refail why "$T/rec" -j 2 --via 'srun -J why' --json
    assert_json '.causes | map(.name) == ["MODE"]'
    (($(jobs_named why) > 3))
}

@test "a cancelled job is run again, and never counted as a result" {
    touch "$T/tmp/hold"
    in_background "$REFAIL" stability "$T/rec" -n 2 --via 'srun -J cancelled' --json >"$T/result"
    local pid=$!
    wait_until test -s "$T/tmp/held"
    slurm scancel --name cancelled
    wait "$pid"
    assert_json '.records[0] | .verdict == "stable" and .replays == 2 and .lost == 0' "$T/result"
    assert_equal "$(jobs_named cancelled)" 3
}

@test "jobs that never run are reported, with the scheduler's words" {
    run -3 refail stability "$T/rec" -n 2 --via 'srun -p no-such-partition' --json
    assert_json '.records[0] | .verdict == "inconclusive" and .replays == 0 and .lost == 2
        and (.conclusion | contains("partition"))'
}

@test "Ctrl-C cancels the outstanding jobs" {
    touch "$T/tmp/hold"
    in_background "$REFAIL" stability "$T/rec" -n 3 -j 3 --via 'srun -c 4' >"$T/result"
    local pid=$!
    wait_until test -s "$T/tmp/held"
    kill -INT "$pid"
    wait "$pid" || true
    wait_until queue_is_empty
    wait_until is_gone "$(cat "$T/tmp/held")"
    assert_equal "$(wc -l <"$T/tmp/runs")" 2
}
