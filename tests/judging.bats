#!/usr/bin/env bats
# A verdict follows from what the replay really used, and every command gives the same one.
# shellcheck disable=SC2016

load lib/common

night() { run -1 refail record -o "$T/rec" "$@"; }

assert_verdict() {
    run refail replay "$T/rec" --json "${@:2}"
    assert_json ".verdict == \"$1\""
}

commit() {
    clean git add -A
    clean git -c user.name=test -c user.email=test@example.org commit -qm "$1"
    clean git tag "$1"
}

# Two assertions with one text. The first fails without --open, and the second always.
two_assertions() {
    program t <<'END'
#include <assert.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int rc = argc > 1 || getenv("OPEN") ? 0 : -1;
    assert(rc == 0);
    rc = -1;
    assert(rc == 0);
}
END
}

@test "a changed variable is no edit of the code, so another line is another failure" {
    two_assertions
    run -134 refail record -o "$T/rec" ./t
    assert_verdict different --env OPEN=1
    assert_verdict reproduced --env OTHER=1
}

@test "minimize keeps the argument that leads to the recorded assertion" {
    two_assertions
    run -134 refail record -o "$T/rec" ./t --open
    run -0 refail minimize "$T/rec" -o "$T/least"
    assert_equal "$(xargs <"$T/least/cmd.args")" './t --open'
}

@test "a replay that lacks an input is not reproduced by its wrapper's usual words" {
    echo right >golden && echo wrong >result
    script t <<<'cmp result golden || { echo "ERROR: not as the golden file"; exit 1; }'
    night --exclude golden ./t
    assert_verdict reproduced
    rm golden
    assert_verdict inconclusive
    assert_json '.class == "unfaithful" and (.reason | contains("golden"))'
}

two_tool_versions() {
    script "$T/tools/v1/sim" <<<'echo "ERROR: mismatch"; exit 1'
    script "$T/tools/v2/sim" <<<'exit 0'
    script t <<<'"$HOME/../tools/current/sim"'
}

@test "a link on the way that was switched is drift" {
    two_tool_versions
    ln -s v1 "$T/tools/current"
    night ./t
    ln -sfn v2 "$T/tools/current"
    assert_verdict inconclusive
    assert_json '.drift[0].name | endswith("/tools/current")'
}

@test "a folder that was renamed into place is drift, though its files are old" {
    two_tool_versions
    mv "$T/tools/v1" "$T/tools/current"
    night ./t
    mv "$T/tools/current" "$T/tools/v1" && mv "$T/tools/v2" "$T/tools/current"
    assert_verdict inconclusive
    assert_json '.drift[0].name | endswith("/tools/current")'
}

@test "a file that has appeared where the run looks is drift" {
    script t <<<'[ -e "$HOME/../ready" ]'
    night ./t
    touch "$T/ready"
    assert_verdict inconclusive
    assert_verdict passed --accept-drift ready
}

@test "a record's stdin or console that was cut short is drift" {
    seq 100 >"$T/input"
    night sh -c '! grep 7' <"$T/input"
    cp -a "$T/rec" "$T/whole"
    chmod u+w "$T/rec/stdin" && : >"$T/rec/stdin"
    assert_verdict inconclusive
    assert_json '.drift[0].what == "stdin"'

    rm -r "$T/rec" && mv "$T/whole" "$T/rec"
    truncate -s 10 "$T/rec/run.log"
    assert_verdict inconclusive
    assert_json '.drift[0].what == "log"'
}

@test "the report leads with the file that matters, not with what tools keep for themselves" {
    mkdir "$T/build" && echo bad >"$T/build/sim.image" && echo 1 >"$T/build/.ninja_log"
    printf 'run: $(HOME)/../build/sim.image\n\t@cat $(HOME)/../build/.ninja_log; grep good $<\n' >Makefile
    run -2 refail record -o "$T/rec" make
    echo good >"$T/build/sim.image" && echo 2 >>"$T/build/.ninja_log"
    assert_verdict inconclusive
    assert_json '[.drift[] | select(.severity == "blocking") | .name | sub(".*/"; "")] == ["sim.image"]'
    assert_output_lacks RCS
}

@test "a missing secret blocks if the run reads its name, and only then" {
    script t <<<'[ ${#API_TOKEN} = 12 ] || exit 0; echo "ERROR: upload"; exit 1'
    run -1 clean API_TOKEN=madeup123456 "$REFAIL" record -o "$T/rec" ./t
    assert_verdict inconclusive
    assert_json '.drift[0].what == "secret"'

    script t <<<'[ "$FIXED" ]'
    run -1 clean API_TOKEN=madeup123456 "$REFAIL" record -o "$T/rec" ./t
    assert_verdict passed --env FIXED=1
}

@test "a replay that cannot be watched proves no pass while the workspace has changed" {
    echo old >unread
    script t <<<'[ "$FIXED" ]'
    night --exclude unread ./t
    assert_verdict passed --env FIXED=1 --no-trace
    echo newer >unread
    assert_verdict passed --env FIXED=1
    assert_verdict inconclusive --env FIXED=1 --no-trace
    assert_json '(.watched | not) and .unsettled'
}

@test "a new version of a library does not block --current" {
    build() {
        rm -f libhalf.so*
        program "libhalf.so.$2" -shared -fPIC -Wl,-soname,libhalf.so.1 <<<"int half(int x) { return x / $1; }"
        ln -s "libhalf.so.$2" libhalf.so.1
        program t libhalf.so.1 "-Wl,-rpath,$PWD" <<<'int half(int); int main(void) { return half(8) != 4; }'
    }
    build 3 1.0.0
    night ./t
    build 2 1.0.1
    assert_verdict passed --current
    assert_verdict reproduced
}

@test "a --current replay that fails keeps what it ran" {
    script t <<<'echo "ERROR: first fault"; exit 1'
    night ./t
    script t <<<'echo "ERROR: second fault"; exit 1'
    assert_verdict different --current -o "$T/attempt"
    script t <<<'exit 0'
    run -0 refail replay "$T/attempt"
}

@test "stability --current leaves the record's own result alone" {
    script t <<<'exit 1'
    night ./t
    run -0 refail stability "$T/rec" -n 2
    script t <<<'exit 0'
    run -1 refail stability "$T/rec" -n 1 --current
    assert_json '.verdict == "stable"' "$T/rec/stability.json"
}

@test "the record's refail.json outranks that of the project in which the user stands" {
    echo '{"patterns": [{"name": "bus hang", "match": "^watchdog bit"}]}' >refail.json
    script t <<<'[ "$FIXED" ] || echo "watchdog bit"'
    refail record -o "$T/rec" ./t
    mkdir "$T/other" && cd "$T/other" && echo '{}' >refail.json
    rm -r "$WORK"
    assert_verdict passed --env FIXED=1
}

@test "a job that exits 0 on a SIGTERM from outside has not passed" {
    script t <<<'trap "exit 0" TERM; touch started; while :; do sleep 0.05; done'
    in_background "$REFAIL" record -o "$T/rec" ./t
    wait_until test -e started
    kill $! && wait $!
    assert_json '.result.failed and .outcome.terminated and .outcome.status == 0' "$T/rec/run.json"

    script t <<<'trap : TERM; kill $PPID; sleep 0.1'
    refail record -o "$T/own" ./t
    assert_json '.result.failed | not' "$T/own/run.json"
}

@test "openat2 with RESOLVE_IN_ROOT names a file under its folder" {
    mkdir "$T/tree" && echo 7 >"$T/tree/setting"
    program t "-DTREE=\"$T/tree\"" <<'END'
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void)
{
    struct open_how how = { .resolve = RESOLVE_IN_ROOT };
    char c = 0;

    read(syscall(SYS_openat2, open(TREE, O_RDONLY), "/setting", &how, sizeof(how)), &c, 1);
    return c == '7';
}
END
    night --trace ./t
    echo 8 >"$T/tree/setting"
    assert_verdict reproduced
}

# A repository whose second commit breaks a coverage build, unless a site's file turns the check off.
site_check() {
    clean git init -q .
    printf 't\n*.gc*\n' >.gitignore
    echo "$1" >"$T/site"
    cat >t.c <<END
#include <stdio.h>
int main(void)
{
    int mode = fgetc(fopen("$T/site", "r"));

    if (mode == 's')
        return 77;
    return mode == 'c' && BUG ? puts("ERROR: wrong sum"), 1 : 0;
}
END
    echo 'gcc --coverage -g -DBUG=0 -o t t.c' >build.sh && commit good
    echo 'gcc --coverage -g -DBUG=1 -o t t.c' >build.sh && commit bad
    clean sh build.sh
}

@test "every command sees that a replay was not faithful" {
    site_check check
    night ./t
    echo off >"$T/site"
    assert_verdict inconclusive
    run -3 refail stability "$T/rec" -n 2 --json
    assert_json '.records[0] | .verdict == "inconclusive" and .rate == null'
    run -3 refail why "$T/rec" --tries 2
    assert_output_has /site
    run -3 refail minimize "$T/rec" --tries 2
    assert_output_has /site
    run -3 refail bisect "$T/rec" --good good --build 'sh build.sh'
    assert_output_has /site
    run ! refail localize "$T/rec"
    assert_output_has /site
}

@test "every command sees that the failure came back" {
    site_check check
    night ./t
    assert_verdict reproduced
    run -0 refail stability "$T/rec" -n 2
    run refail why "$T/rec" --json
    assert_json '.baseline.reproduced == .baseline.replays'
    run -0 refail minimize "$T/rec"
    run -0 refail bisect "$T/rec" --good good --build 'sh build.sh' --json
    assert_json ".commit == \"$(clean git rev-parse bad)\""
    run -0 refail localize "$T/rec"
}

@test "a skip is no pass, for replay or for bisect" {
    clean git init -q .
    script t <<<'grep -q on switch || exit 77; grep -q right code || { echo "ERROR: wrong sum"; exit 1; }'
    echo on >switch && echo right >code && commit good
    echo off >switch && commit off
    echo wrong >code && commit bug
    echo on >switch && commit on
    night ./t
    run -3 refail bisect "$T/rec" --good good --json
    assert_json "any(.range[]; . == \"$(clean git rev-parse bug)\")"
    echo off >switch
    run -3 refail replay "$T/rec" --current --expect passed --json
    assert_json '.class == "skip"'
}
