#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031
load lib/common

setup() {
    common_setup
    let_replays_write "$T/home"
}

# check CONDITION: writes ./t, which fails if the shell condition holds.
check() {
    script t <<END
if $1; then echo 'TEST FAILED: the planted bug'; exit 1; fi
echo TEST PASSED
END
}

# night [NAME=value...] [WRAPPER...] -- COMMAND...: records a failure as $T/run.
night() {
    local prefix=()
    while [[ $1 != -- ]]; do prefix+=("$1") && shift; done
    run ! clean "${prefix[@]}" "$REFAIL" record -o "$T/run" "$@" </dev/null
}

# why [NAME=value...] [WRAPPER...] [-- OPTION...]: asks about $T/run, and leaves JSON in $output.
why() {
    local prefix=()
    while (($#)) && [[ $1 != -- ]]; do prefix+=("$1") && shift; done
    run --separate-stderr clean "${prefix[@]}" "$REFAIL" why "$T/run" --json "${@:2}" </dev/null
}

# assert_causes FACTOR:NAME...: exactly these, in alphabetical order.
assert_causes() {
    assert_equal "$(jq -r '[.causes[] | .factor + ":" + .name] | sort | join(" ")' <<<"$output")" "$*"
}

# A flaky test whose chance repeats: it counts its runs outside the workspace.
turn() { echo "\$(echo >>$T/home/runs; wc -l <$T/home/runs)"; }

noise() { printf "NOISE_%03d=$1\n" {1..200}; }

@test "one cause among 200 variables takes at most 25 replays" {
    check "[ $(turn) -gt 0 ] && [ \$NOISE_137 = night ]"
    mapfile -t night < <(noise night)
    mapfile -t day < <(noise day)
    night "${night[@]}" -- ./t
    why "${day[@]}"
    assert_equal "$status" 0
    assert_causes env:NOISE_137
    assert_json '.differences >= 200 and .replays <= 25 and .verdict == "explained"'
    assert_json '.causes[0] | .failing == "night" and .passing == "day"
        and .with.reproduced == 5 and .without.passed == 5'
    assert_json ".replays == $(wc -l <"$T/home/runs") - 1"
}

@test "two causes that act together are found together, and one may be an absence" {
    check '[ "$NOISE_020" ] && [ -z "$WORKAROUND" ]'
    mapfile -t night < <(noise night)
    night "${night[@]}" -- ./t
    why WORKAROUND=1 -- -j 3
    assert_causes env:NOISE_020 env:WORKAROUND
    assert_json '[.causes[].set] == [1, 1] and .causes[1].failing == null'
}

@test "the answer reads as a counterfactual" {
    check '[ "$LC_ALL" = tr_TR.UTF-8 ] && [ "$(ulimit -n)" -lt 300 ]'
    night LC_ALL=tr_TR.UTF-8 prlimit --nofile=256 -- ./t
    run -0 clean prlimit --nofile=512 "$REFAIL" why "$T/run"
    assert_output_has 'fails with   LC_ALL=tr_TR.UTF-8 and nofile limit 256  (5 of 5)'
    assert_output_has 'passes with  LC_ALL unset  (0 of 5)'
    assert_output_has 'or with      nofile limit 512  (0 of 5)'
    assert_output_has 'fails at 299 and below (5 of 5), not at 300 (0 of 5)'
}

@test "causes that are each enough are in separate sets" {
    check '[ "$A$B" ]'
    night A=1 B=1 C=1 -- ./t
    why
    assert_causes env:A env:B
    assert_json '[.causes[].set] == [1, 2]'
}

@test "what only keeps the run from failing in another way is no cause" {
    check '{ [ "$LICENCE" ] || exit 9; } && [ "$MODE" ]'
    night LICENCE=1 MODE=ecc -- ./t
    why
    assert_causes env:MODE
    assert_json '[.prerequisites[].name] == ["LICENCE"]'
}

@test "causes that break the run when parted are not each called a way to pass" {
    check '{ [ "$WIDTH" = "$TABLE" ] || exit 9; } && [ "$WIDTH" = wide ]'
    night WIDTH=wide TABLE=wide -- ./t
    why
    assert_causes env:TABLE env:WIDTH
    assert_json 'all(.causes[]; .inseparable)'
    run -0 clean "$REFAIL" why "$T/run"
    assert_output_has 'passes with  TABLE unset and WIDTH unset  (0 of 5)'
    [[ $output != *'or with'* ]]
    run -0 clean "$REFAIL" explain "$T/run" --time-budget 10m
    assert_equal "$(grep -c 'fail, against' <<<"$output")" 1
    assert_output_has 'against 0 of 5 with TABLE unset and WIDTH unset'
}

@test "another PATH finds another program" {
    check true
    mkdir "$T/v1" && mv t "$T/v1/simulate"
    echo 'echo TEST PASSED' | script "$T/v2/simulate"
    night "PATH=$T/v1:/usr/bin:/bin" -- simulate
    why "PATH=$T/v2:/usr/bin:/bin"
    assert_causes env:PATH
}

@test "the umask is a cause" {
    check '[ "$(umask)" = 0077 ]'
    umask 077 && night -- ./t && umask 022
    why
    assert_causes umask:umask
}

@test "an ignored signal is a cause" {
    check '[ "$({ yes | head -n 1 >/dev/null; } 2>&1)" ]'
    night env --ignore-signal=PIPE -- ./t
    why
    assert_causes signal:PIPE
}

@test "the number of CPUs is a cause" {
    (($(nproc) > 1)) || skip "needs two CPUs"
    check '[ "$(nproc)" = 1 ]'
    night taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)" -- ./t
    why
    assert_causes cpus:cpus
}

@test "a limit has its threshold, also when the passing side has none" {
    check '! head -c 300001 /dev/zero >wave.bin'
    night prlimit --fsize=100000: -- ./t
    why
    assert_causes limit:fsize
    assert_json '.causes[0].threshold == {fails: 300000, passes: 300001}'
}

@test "a limit that cannot be restored is named as untested" {
    local drop=()
    ((EUID != 0)) || drop=(setpriv --bounding-set=-sys_resource)
    check '[ "$(ulimit -n)" -ge 400 ]'
    night prlimit --nofile=512 -- ./t
    why prlimit --nofile=128 "${drop[@]}"
    assert_equal "$status" 3
    assert_json '.verdict == "inconclusive"'
    assert_json 'any(.causes[]; .factor == "limit" and .name == "nofile" and .kind == "untested")'
}

@test "a file that has changed since is a cause" {
    check 'grep -q fast app.conf'
    echo fast >app.conf && echo old >other
    night -- ./t
    echo slow >app.conf && echo new >other
    why
    assert_causes "file:$WORK/app.conf"
}

@test "a file that the failing run lacked is a cause, and so is one that is gone" {
    check '[ ! -e cache/index ] && [ -e stale.lock ]'
    : >stale.lock
    night -- ./t
    mkdir cache && : >cache/index && rm stale.lock
    why
    assert_causes "file:$WORK/cache/index" "file:$WORK/stale.lock"
}

@test "a rebuilt library is told from a rebuilt program" {
    program libv.so -shared -fPIC <<<'int version(void) { return 1; }'
    program t -L. -lv "-Wl,-rpath,$WORK" <<<'int version(void); int main(void) { return version(); }'
    night -- ./t
    program libv.so -shared -fPIC <<<'int version(void) { return 0; }'
    program t -L. -lv "-Wl,-rpath,$WORK" <<<'int version(void); int main(void) { return 0 + !!version(); }'
    why
    assert_causes "file:$WORK/libv.so"
}

# commit_version VALUE SUBJECT: main.c returns what value.c says. Builds ./t, and commits the sources.
commit_version() {
    [[ -d .git ]] || clean git init -q
    echo 'int value(void); int main(void) { return value(); }' >main.c
    echo "int value(void) { return $1; }" >value.c
    gcc -o t main.c value.c
    clean git add ./*.c
    clean git -c user.name=Test -c user.email=test@example.org commit -qm "$2"
}

@test "behind a rebuilt program, the changed sources and commits are listed" {
    commit_version 0 'Begin'
    good=$(clean git rev-parse HEAD)
    refail record -o "$T/good" --keep always ./t </dev/null
    commit_version 3 'Return three'
    night -- ./t
    why -- --passing "$T/good"
    assert_causes "file:$WORK/t"
    assert_json '.changes | .sources == ["value.c"] and [.commits[].subject] == ["Return three"]'
    assert_json ".changes.next | startswith(\"refail bisect $T/run --good ${good:0:7}\")"

    commit_version '3 - 3' 'Mend it'
    echo '/* not committed */' >>main.c
    run -0 refail why "$T/run" </dev/null
    [[ $output == *'changed      main.c'*value.c*'1 since the failing run'*'Mend it'*'refail bisect'* ]]
    assert_output_lacks 'Return three'
}

@test "a commit that changes a function of the failure is listed before newer ones" {
    commit_check() {
        printf '#include <assert.h>\nint other(void)\n{\n\treturn %s;\n}\nint main(void)\n{\n\tassert(%s);\n}\n' "$1" "$2" | program t
        clean git add t.c
        clean git -c user.name=Test -c user.email=test@example.org commit -qm "$3"
    }
    clean git init -q
    commit_check 1 0 Begin
    night -- ./t
    commit_check 1 1 'Mend it'
    commit_check 2 1 'Change another function'
    why
    assert_json '[.changes.commits[] | [.subject, .function]] == [["Mend it", "main"], ["Change another function", null]]'
}

@test "a passing record without files still tells the commits in between" {
    commit_version 0 'Begin'
    refail record -o "$T/good" ./t </dev/null
    commit_version 3 'Return three'
    night -- ./t
    why -- --passing "$T/good"
    assert_json '.verdict == "unexplained" and [.changes.commits[].subject] == ["Return three"]'
}

@test "for a tracked file that is the cause, only its own commits are listed" {
    check 'grep -q fast app.conf'
    echo fast >app.conf
    clean git init -q && clean git add app.conf
    commit() { clean git -c user.name=Test -c user.email=test@example.org commit -qam "$1"; }
    commit 'Go fast'
    night -- ./t
    echo slow >app.conf && commit 'Go slow'
    echo 'int unused;' >other.c && clean git add other.c && commit 'Add another file'
    why
    assert_json '.changes | .sources == [] and [.commits[].subject] == ["Go slow"]'
}

@test "--checkout takes today's files from another folder" {
    check 'grep -q fast app.conf'
    echo fast >app.conf
    night -- ./t
    cd "$T" && mv "$WORK" mine && echo slow >mine/app.conf
    why
    assert_json '.causes == [] and any(.notes[]; contains("--checkout"))'
    why -- --checkout mine
    assert_causes "file:$WORK/app.conf"
}

@test "--passing compares arguments, and finds the threshold of a number" {
    check '[ "${2#--depth=}" -gt 700 ]'
    refail record -o "$T/good" ./t --seed=1 --depth=8 </dev/null
    night -- ./t --seed=2 --depth=5000 --verbose
    why -- --passing "$T/good"
    assert_causes arg:--depth=5000
    assert_json '.causes[0].threshold == {fails: 701, passes: 700}'
    assert_json 'any(.notes[]; contains("--keep always"))'
}

@test "a number is shown with its option" {
    check '[ "$2" -lt 5 ]'
    refail record -o "$T/good" ./t -j 6 </dev/null
    night -- ./t -j 4
    run -0 refail why "$T/run" --passing "$T/good"
    assert_output_has 'argument -j 4 '
    assert_output_has 'argument -j 6 '
}

@test "an argument that only stands elsewhere is no cause, unless the order is" {
    check 'case "$*" in *--fast*) ;; *) exit 0 ;; esac
        for word; do case $word in --depth=*) depth=${word#*=} ;; esac; done; [ "$depth" -gt 37 ]'
    refail record -o "$T/good" ./t --depth=2 -v --fast z </dev/null
    night -- ./t --fast -v --depth=900 x y
    why -- --passing "$T/good"
    assert_causes arg:--depth=900
    assert_json '.causes[0].threshold == {fails: 38, passes: 37}'

    check '[ "$2" = -O2 ]'
    refail record -o "$T/ordered" ./t -O2 -O0 </dev/null
    run -1 refail record -o "$T/reversed" ./t -O0 -O2 </dev/null
    run -0 refail why "$T/reversed" --passing "$T/ordered"
    assert_output_has "where the failing run has it"
}

@test "--passing compares kept files and standard input, across checkouts" {
    check 'grep -q fast app.conf && grep -q boom'
    cp -r "$WORK" "$T/other" && echo slow >"$T/other/app.conf" && echo fast >app.conf
    (cd "$T/other" && refail record -o "$T/good" --keep always "$T/other/t" <<<calm)
    rm -r "$T/other"
    run -1 refail record -o "$T/run" "$WORK/t" <<<boom
    why -- --passing "$T/good"
    assert_causes "file:$WORK/app.conf" stdin:stdin
}

@test "the caller's standard input is not read" {
    check '[ "$A" ] || { cat >/dev/null; false; }'
    night A=1 -- ./t
    run -0 clean sh -c 'echo mine | { "$0" why "$1" >/dev/null && cat; }' "$REFAIL" "$T/run"
    assert_equal "$output" mine
}

@test "recorded input is one cause, whatever the caller's is" {
    check 'grep -q boom'
    run -1 refail record -o "$T/run" ./t < <(echo boom)
    why
    assert_causes stdin:stdin
    assert_json '.causes[0].passing == "empty" and .prerequisites == [] and .notes == []'
}

@test "a secret can be the cause without being shown" {
    check '[ "${#API_TOKEN}" != 19 ] || [ -z "${API_TOKEN##<*}" ]'
    night -- ./t
    why API_TOKEN=canary-4f9a2c7e1b3d
    assert_causes env:API_TOKEN
    assert_output_lacks canary
    run -0 clean API_TOKEN=canary-4f9a2c7e1b3d "$REFAIL" why "$T/run"
    assert_output_lacks canary
}

@test "the injected fault that the failure needs is named, with the variable that leads to it" {
    check '[ "$SAVE" ] && ! mkdir saved'
    run -1 clean SAVE=1 OTHER=1 "$REFAIL" record -o "$T/run" --inject mkdir:error=EIO --inject fsync ./t </dev/null
    why
    assert_causes env:SAVE inject:mkdir:error=EIO
}

@test "--hold keeps a difference out of the search" {
    check '[ "$A" ]'
    night A=1 -- ./t
    why -- --hold 'A*'
    assert_equal "$status" 1
    assert_json '.verdict == "unexplained" and .causes == [] and (.flaky | not)'
}

@test "a cause that acts only half of the time is found, and no source of chance is invented" {
    check "[ \"\$NOISE_077\" ] && [ \$(($(turn) % 2)) = 1 ]"
    mapfile -t night < <(noise night)
    night "${night[@]}" -- ./t
    why -- --hold load
    assert_causes env:NOISE_077
    assert_json '.flaky and .record == null and any(.chance[]; .factor == "aslr")'
}

# flake: compiles the C expression on standard input into a test, and records its failure. Where a
# real flake would depend on chance, the expression uses `coin`, which follows a seeded sequence.
flake() {
    program flake <<END
#define _GNU_SOURCE
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/random.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    unsigned n = 0, coin = 0;

    srandom(1);
    for (int turn = atoi(argv[1]); turn > 0; turn--)
        coin = random() & 1;
    return ($(cat)) && puts("TEST FAILED: flake");
}
END
    script t <<<"exec ./flake $(turn)"
    wait_until fails_once
}

fails_once() { rm -rf "$T/run" && ! refail record -o "$T/run" ./t </dev/null >/dev/null 2>&1; }

# assert_pinned FACTOR: why names it, and writes a record that always fails.
assert_pinned() {
    why -- --hold load --hold clock --tries 60 -j 1 -o "$T/best"
    if jq -e --arg f "$1" 'any(.chance[]; .factor == $f and .skipped)' <<<"$output"; then
        skip "$1 cannot be varied here"
    fi
    assert_json "any(.causes[]; .factor == \"$1\" and .kind == \"chance\") and .record == \"$T/best\""
    run -0 refail stability "$T/best" -n 10
}

@test "address randomization is named, whether it is good or bad to turn it off" {
    [[ $(</proc/sys/kernel/randomize_va_space) != 0 ]] || skip "addresses are never random here"
    for bit in 0 1; do
        flake <<<"personality(-1) & ADDR_NO_RANDOMIZE ? ((uintptr_t)&n >> 4 & 1) == $bit : coin"
        assert_pinned aslr
    done
}

@test "getrandom is named" {
    # The kernel refuses these flags, so only a seeded getrandom answers.
    flake <<<'getrandom(&n, sizeof n, ~0u) > 0 ? n % 2 : coin'
    assert_pinned getrandom
}

@test "the process id is named" {
    # In a pid namespace of the replay, the parent of the test is the second process.
    flake <<<'getppid() == 2 ? getpid() * 2654435761u >> 13 & 1 : coin'
    assert_pinned pid
}

@test "memory that is read before it is written is put down to malloc" {
    flake <<<'({ volatile char *p = malloc(4000), *after = malloc(9);
        p[100] = coin;
        free((void *)p);
        p = malloc(4000);
        after && p[100]; })'
    assert_pinned malloc
}

@test "one CPU is named" {
    (($(nproc) > 1)) || skip "needs two CPUs"
    flake <<<'({ cpu_set_t cpus;
        sched_getaffinity(0, sizeof cpus, &cpus);
        CPU_COUNT(&cpus) == 1 || coin; })'
    assert_pinned cpus
}

@test "load is named, and no record claims to hold it" {
    # A test that timed itself would feel other jobs too. This one counts refail's busy children.
    echo none >"$T/home/pid"
    check "[ \$(($(turn) % 2)) = 1 ] ||
        [ \$(grep -slx \"PPid:.\$(cat $T/home/pid)\" /proc/[0-9]*/status | wc -l) -gt 2 ]"
    night -- ./t
    why sh -c 'echo $$ >"$HOME/pid" && exec "$@"' - -- \
        --hold={cpus,aslr,MALLOC_PERTURB_,pid,hostname,getrandom,clock}
    assert_causes load:load
    assert_json '.record == null'
}

@test "a failure that needs the recorded time is brought back" {
    program t <<'END'
#include <stdio.h>
#include <time.h>
int main(int n, char **argv) { return (n > 1 || time(NULL) < 1100000000) && puts("TEST FAILED: old"); }
END
    night -- ./t old
    sed -i '$d' "$T/run/cmd.args"
    sed -i -E 's/("started_ns": *)[0-9]+/\11000000000000000000/' "$T/run/run.json"
    why -- --hold load --tries 3 -o "$T/best"
    assert_causes clock:clock
    run -0 refail replay "$T/best"
}

@test "a failure that needs the recorded host name is brought back" {
    unshare -Uru true || skip "needs namespaces"
    check '[ "$(uname -n)" = farm12 ]'
    night unshare -Uru sh -c 'hostname farm12 && exec "$@"' - -- ./t
    why -- --hold load --tries 3 -o "$T/best"
    assert_causes hostname:hostname
    run -0 refail replay "$T/best"
    run -3 refail replay "$T/best" --no-namespace
    assert_output_has 'not forced'
}

@test "a record that does not reproduce stops the search" {
    check "[ $(turn) = 1 ]"
    night -- ./t
    why -- --tries 4 --hold clock --hold hostname
    assert_equal "$status" 1
    assert_json '.verdict == "not-reproduced" and .replays == 4 and .causes == []'
}

@test "Ctrl-C gives the suspects so far, and leaves nothing behind" {
    check "{ [ $(turn) -lt 10 ] || { : >$T/home/stuck; sleep 600; }; } && [ \"\$NOISE_001\" ]"
    mapfile -t night < <(noise night)
    night "${night[@]}" -- ./t
    "${CLEAN_ENV[@]}" "$REFAIL" why "$T/run" --json >"$T/json" 3>&- </dev/null &
    wait_until test -e "$T/home/stuck"
    kill -INT $!
    wait $! || status=$?
    assert_equal "$status" 3
    assert_json '(.complete | not) and .causes == [] and (.suspects | length) < 30
        and any(.suspects[]; .name == "NOISE_001")' "$T/json"
    assert_equal "$(ls -A "$T/tmp")" ''
}

@test "the wrong kind of record is refused" {
    check '[ "$A" ]'
    refail record -o "$T/good" ./t
    night A=1 -- ./t
    run -2 refail why "$T/good"
    assert_output_has 'did not fail'
    run -2 refail why "$T/run" --passing "$T/run"
    assert_output_has 'takes the record of a pass'
}
