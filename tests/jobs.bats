#!/usr/bin/env bats
# Runs that are killed, never end, or log to files.
# shellcheck disable=SC2016

load lib/common

# Records a test that consumes job.txt and hangs, and kills the recorder as CTest would.
record_and_kill() {
    echo poison >job.txt
    script t <<END
echo "working on \$(cat job.txt)" && rm job.txt || exit 0
echo \$\$ >"$T/tmp/pid"
exec sleep 600
END
    in_background "$REFAIL" record -o "$T/runs/rec" ./t job.txt >/dev/null
    local pid=$!
    wait_until test -s "$T/tmp/pid" -a -s "$T/runs/rec/run.log"
    run -0 refail seal "$T/runs" --json
    assert_json '.sealed == [] and (.running | length) == 1'
    kill -KILL "$pid"
    wait "$pid" || true
}

@test "a record whose recorder was killed replays as it is, and the test dies with the recorder" {
    record_and_kill
    wait_until is_gone "$(cat "$T/tmp/pid")"
    run -0 refail replay "$T/runs/rec" --json
    assert_json '.recorded.outcome.ending == "killed" and .replayed.outcome.ending == "timeout"'
    assert_json '.state == "running"' "$T/runs/rec/run.json"
}

@test "seal keeps a killed run's files, and is safe to repeat" {
    record_and_kill
    run -0 refail seal "$T/runs"
    assert_output_has '1 sealed, 0 sealed already'
    run -0 refail seal "$T/runs"
    assert_output_has '0 sealed, 1 sealed already'
    rm t
    run -0 refail replay "$T/runs/rec"
}

@test "a hang that a harness ended with SIGTERM replays as a hang" {
    run -124 clean timeout 1 "$REFAIL" record -o "$T/rec" -- sh -c 'echo waiting; exec sleep 600'
    run -0 refail replay "$T/rec"
}

@test "a test that hung on an open, silent stdin hangs again" {
    mkfifo "$T/silent"
    exec 8<>"$T/silent"
    run -124 refail record -o "$T/rec" --timeout 0.5 -- cat <"$T/silent"
    run -0 refail replay "$T/rec"
}

@test "--log reads what the run wrote to a file, and not what an earlier run did" {
    script sim <<<'echo "$1" >>sim.log'
    refail record -o "$T/bad" --log sim.log ./sim 'ERROR: parity at cycle 7'
    refail record -o "$T/good" --log sim.log ./sim 'all is well'
    assert_equal "$(jq .result.failed "$T"/{bad,good}/run.json | xargs)" 'true false'
    run -0 refail replay "$T/bad" --json
    assert_json '.replayed.findings[0].title == "ERROR: parity at cycle 7"'
}

@test "--stop-pattern ends a guest that never exits, on its console or in its log" {
    script guest <<<'printf "%b" "$1" >>"${2:-/dev/stdout}"; exec sleep 600'
    run -0 refail record -o "$T/good" --stop-pattern 'login: $' ./guest 'booted\nlogin: '
    run -1 refail record -o "$T/bad" --stop-pattern panic --log serial.log ./guest \
        'Kernel panic - not syncing: Attempted to kill init!\n' serial.log
    assert_json '.outcome.ending == "stopped" and .result.failed' "$T/bad/run.json"
    run -0 refail replay "$T/bad"
}

@test "a sanitizer's log_path is read like the console" {
    program t -fsanitize=address <<<'#include <stdlib.h>
static void fill(char *p) { p[8] = 1; }
int main(void) { fill(malloc(8)); }'
    mkdir "$T/reports"
    run -1 clean "ASAN_OPTIONS=log_path=$T/reports/asan" "$REFAIL" record -o "$T/rec" ./t
    run -0 refail replay "$T/rec" --json
    assert_json '.basis == "finding" and .replayed.findings[0].function == "fill"'
    assert_equal "$(find "$T/reports" -type f | wc -l)" 1
}
