#!/usr/bin/env bats
# What `record` stores, and that neither the test nor its harness can tell that it is there.
# shellcheck disable=SC2016

load lib/common

@test "a record holds the command, the console, the outcome and the conditions" {
    program t <<<'#include <stdio.h>
int main(void) { puts("out"); fflush(stdout); fputs("err\n", stderr); return 3; }'
    run -3 clean MODE=ecc prlimit --nofile=77: "$REFAIL" record -o rec --name unit --label cfg=fast -- ./t 'a b' ''
    assert_equal "$output" $'out\nerr'
    assert_equal "$(cat rec/cmd.args && echo .)" $'./t\na b\n\n.'
    assert_equal "$(cat rec/run.log rec/tool.rc)" $'out\nerr\n3'
    grep -qx MODE=ecc rec/cmd.env
    assert_json '.format == 1 and .state == "sealed" and .name == "unit" and .labels.cfg == "fast"
        and .limits.nofile.soft == "77" and (.limits | length) == 16 and .umask == "0022"
        and .outcome.status == 3 and (.capabilities.effective | length) == 16' rec/run.json
    assert_equal "$(jq -r .cwd rec/run.json)" "$WORK"
    assert_equal "$(jq -r .program.sha256 rec/run.json)" "$(sha256sum t | cut -d' ' -f1)"
    assert_equal "$(jq -r .program.build_id rec/run.json)" "$(readelf -n t | sed -n 's/.*Build ID: //p')"
}

@test "the test sees the same environment, descriptors, signals and limits as without refail" {
    script probe <<'END'
env
ls /proc/self/fd
grep -E '^(Sig(Blk|Ign)|Umask|Cap|NoNewPrivs|Seccomp:|TracerPid)' /proc/self/status
cat /proc/self/limits
END
    local harness=(env --ignore-signal=CHLD --block-signal=USR1 prlimit --nofile=50:200 --fsize=100000:)
    clean "${harness[@]}" ./probe >"$T/bare" 7</dev/null
    clean "${harness[@]}" "$REFAIL" record -o rec ./probe >"$T/wrapped" 7</dev/null
    diff "$T/bare" "$T/wrapped"
}

@test "stdout and stderr stay apart" {
    refail record -o rec -- sh -c 'echo one; echo two >&2' >out 2>err
    assert_equal "$(cat out)/$(cat err)" one/two
}

@test "a terminal stays a terminal, of the same size" {
    run -0 clean bash "$PROJECT/tests/lib/on-terminal.bash" sh -c \
        'stty cols 91 rows 33; exec "$0" record -o rec -- sh -c "test -t 0 -a -t 1 -a -t 2 && stty size <&1"' "$REFAIL"
    assert_equal "$output" $'33 91\r'
    assert_equal "$(cat rec/run.log)" '33 91'
}

@test "refail dies of the test's signal, and tells that from an exit code of 139" {
    program waiter <<<'#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv) { int s; if (!fork()) execv(argv[1], argv + 1); wait(&s);
    printf("%s %d\n", WIFSIGNALED(s) ? "signal" : "exit", WIFSIGNALED(s) ? WTERMSIG(s) : WEXITSTATUS(s)); }'
    run -0 clean ./waiter "$REFAIL" record -o a -- sh -c 'kill -SEGV $$'
    assert_equal "$output" 'signal 11'
    assert_json '.outcome == {ending: "signal", status: 139, signal: "SEGV"}' a/run.json
    run -0 clean ./waiter "$REFAIL" record -o b -- sh -c 'exit 139'
    assert_equal "$output" 'exit 139'
}

@test "a signal for refail reaches the test once" {
    script t <<'END'
trap 'echo got >>signals' USR1
trap 'exit 9' TERM
: >ready
while :; do sleep 0.02; done
END
    in_background "$REFAIL" record -o rec ./t
    local pid=$! status=0
    wait_until test -e ready
    kill -USR1 "$pid"
    wait_until test -s signals
    kill -TERM "$pid"
    wait "$pid" || status=$?
    assert_equal "$status $(cat signals)" '9 got'
}

@test "Ctrl-C on the terminal reaches the test once" {
    program t <<<'#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static volatile int count;
static void note(int s) { count++; }
int main(void) { signal(SIGINT, note); fclose(fopen("ready", "w"));
    while (!count) usleep(1000);
    usleep(300000); printf("count=%d\n", count); }'
    { wait_until test -e ready && printf '\003' && wait_until test -e rec/tool.rc; } |
        clean script -qec "exec $REFAIL record -o rec ./t" /dev/null >/dev/null
    assert_equal "$(cat rec/run.log)" count=1
}

@test "a daemon is not waited for, and its later output still arrives" {
    script t <<'END'
setsid sh -c 'until [ -e go ]; do sleep 0.02; done; echo late; : >finished' &
echo early
END
    refail record -o rec ./t >out 2>&1
    assert_equal "$(cat out)" early
    touch go
    wait_until grep -q late out
    wait_until test -e finished
}

@test "a test that leaves its piped input unread leaves it for the next reader" {
    run -0 clean bash -c 'printf "%s\n" a b c d | while read -r name; do
        "$0" record --in runs -- sh -c "[ $name != a ] || read -r next; echo $name\$next"; done' "$REFAIL"
    assert_equal "$output" $'ab\nc\nd'
}

@test "megabytes pass through stdin and stdout unchanged" {
    head -c 5000000 /dev/urandom >"$T/data"
    refail record -o rec -- cat < <(cat "$T/data") | cmp - "$T/data"
    cmp rec/stdin "$T/data"
    cmp rec/run.log "$T/data"
}

@test "when the reader goes away, the test gets its SIGPIPE" {
    run -0 clean bash -c '"$0" record -o rec -- yes | head -n 1; echo "${PIPESTATUS[0]}"' "$REFAIL"
    assert_equal "$output" $'y\n141'
    assert_json '.outcome.signal == "PIPE" and .state == "sealed"' rec/run.json
}

@test "a timeout ends the whole tree, even what ignores SIGTERM or left the session" {
    script t <<'END'
setsid sh -c 'trap "" TERM; echo $$ >daemon; exec sleep 600' &
until [ -s daemon ]; do sleep 0.02; done
sleep 600
END
    run -124 refail record -o rec --timeout 2 ./t
    is_gone "$(cat daemon)"
    assert_json '.outcome.ending == "timeout" and .result.failed' rec/run.json
}

@test "a timeout fires although nobody reads the output" {
    mkfifo stalled
    exec 8<>stalled
    run -124 clean sh -c '"$0" record -o rec --timeout 0.3 -- yes >stalled' "$REFAIL"
}

@test "it works under the test's own tight limits" {
    is_sanitized && skip "ASan needs terabytes of address space"
    local limit
    for limit in --nofile=16 --as=16000000 --stack=262144 --fsize=262144 --data=4000000 --cpu=2; do
        run -5 clean prlimit "$limit" "$REFAIL" record -o "rec$limit" -- sh -c 'echo hi; exit 5'
        assert_equal "$output" hi
        assert_json '.state == "sealed"' "rec$limit/run.json"
    done
}

@test "under limits that leave no room for a record, the test's result still stands" {
    is_sanitized && skip "LeakSanitizer needs descriptors of its own"
    local limit
    for limit in --nofile=4 --nofile=6 --nofile=9 --fsize=0 --fsize=1000; do
        run -5 --separate-stderr clean bash -c \
            'set -o pipefail; prlimit "$1" "$0" record --in runs -- sh -c "echo hi; exit 5" 2> >(cat >&2) | cat' "$REFAIL" "$limit"
        assert_equal "$output" hi
    done
}

@test "a test that logs to a file still meets its file size limit" {
    run -153 clean sh -c '"$0" record -o rec --limit fsize=10000 -- yes >log' "$REFAIL"
    assert_equal "$(stat -c %s log)" 10000
    run -0 refail replay rec
}

@test "a missing program gives 127, one that cannot run 126, and wrong usage 125" {
    run -127 refail record -o a -- no-such-program
    assert_output_has 'no-such-program: no such command'
    touch plain
    run -126 refail record -o b -- ./plain
    assert_output_has 'Permission denied'
    printf '#!/no/such/shell\n' | install /dev/stdin orphan
    run -127 refail record -o c -- ./orphan
    assert_output_has 'interpreter'
    run -125 refail record --limit bogus=1 true
    assert_output_has 'nofile'
    run -125 refail record --timeout soon true
    run -125 refail record --fail-pattern '(' true
    run -125 refail record
    [[ ! -e refail-runs ]]
}

@test "a record that cannot be written warns, and the test still runs" {
    touch file
    run -7 --separate-stderr refail record -o file/rec -- sh -c 'echo ran; exit 7'
    assert_equal "$output" ran
    # shellcheck disable=SC2154
    [[ $stderr == *warning*file/rec*unrecorded* ]]
}

@test "-o never takes a folder with other files, and never overwrites a failure" {
    mkdir mine && echo precious >mine/notes
    run -0 refail record -o mine true
    assert_output_has 'holds other files'
    assert_equal "$(ls mine)" notes

    run -1 refail record -o rec false
    refail record -o rec true
    refail record -o rec echo again
    assert_equal "$(cat rec/run.log rec.1/tool.rc)" $'again\n1'
    [[ ! -e rec.2 ]]
}

@test "--in and REFAIL_DIR pick a new folder for each run" {
    refail record true
    refail record true
    clean REFAIL_DIR=elsewhere "$REFAIL" record true
    assert_equal "$(find refail-runs elsewhere -name run.json | wc -l)" 3
}

@test "exit 77 is a skip, a failure line fails exit 0, and patterns have the last word" {
    run -77 refail record -o skip -- sh -c 'exit 77'
    assert_json '.result.skipped and (.result.failed | not)' skip/run.json
    refail record -o said -- echo 'TEST FAILED'
    refail record -o ignored --ignore-pattern FAILED -- echo 'TEST FAILED'
    refail record -o silent --pass-pattern PASSED -- true
    refail record -o own --fail-pattern 'mis+match' -- echo mismatch
    assert_equal "$(jq -r .result.failed {said,ignored,silent,own}/run.json | xargs)" 'true false true true'
}

@test "it notes the repository and its commit" {
    clean git init -q ..
    clean git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m first
    refail record -o loose true
    clean git pack-refs --all
    refail record -o packed true
    assert_equal "$(jq -r '.commit, .workspace' loose/run.json packed/run.json | sort -u | xargs)" \
        "$(printf '%s\n' "$T/project" "$(git rev-parse HEAD)" | sort | xargs)"
}

@test "show says what was recorded" {
    script t <<<'echo "ERROR: lost a word"; exit 2'
    run -2 refail record -o rec --label cfg=fast --limit nofile=99 ./t $'odd\e[31m'
    run -0 refail show rec
    assert_output_has 'failed: ERROR: lost a word'
    assert_output_has "./t \$'odd\\x1b[31m'"
    assert_output_has nofile=99
    assert_output_has cfg=fast
    run -0 refail show rec --json
    assert_json '.argv[0] == "./t" and .failed and .findings[0].kind == "error" and .limits.nofile.soft == "99"'
}

@test "a long console is judged as a short one is" {
    script t <<'END'
echo "ERROR: first"
seq "$1"
echo "t.c:3:5: runtime error: division by zero"
seq "$1"
printf done
END
    run -0 refail record -o "$T/short" ./t 1
    refail record -o "$T/long" ./t 2000000 >/dev/null
    assert_json '.result.failed and .result.kind == "ubsan"' "$T/long/run.json"
    assert_equal "$(jq .result "$T/long/run.json")" "$(jq .result "$T/short/run.json")"

    refail record -o "$T/passes" --pass-pattern '^2000000$' seq 2000000 >/dev/null
    assert_json '.result.failed == false' "$T/passes/run.json"
    refail record -o "$T/fails" --pass-pattern '^2000001$' seq 2000000 >/dev/null
    assert_json '.result.failed' "$T/fails/run.json"
}
