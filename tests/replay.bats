#!/usr/bin/env bats
# Verdicts, drift and the options of `replay`.
# shellcheck disable=SC2016

load lib/common

# Records ./t, which fails only when it is given 200.
record_bench() {
    script t <<'END'
echo "cycles=${CYCLES:-$1}"
echo wave >dump.vcd
[ "${CYCLES:-$1}" != 200 ] || { echo 'ERROR: overflow at cycle 150'; exit 1; }
END
    run -1 refail record -o "$T/rec" ./t 200
}

@test "a failure comes back, and the report has the contract's keys" {
    record_bench
    run -0 refail replay "$T/rec" --json
    assert_json '.format == 1 and .verdict == "reproduced" and .basis == "finding" and .faithful
        and .drift == [] and .recorded.outcome.status == 1 and .replayed.findings[0].kind == "error"'
    assert_equal "$(cat "$T"/rec/replays/1/{tool.rc,work/dump.vcd})" $'1\nwave'
}

@test "a recorded pass that passes is reproduced, without seeing its own outputs" {
    script t <<<'[ ! -e cache ] && : >cache'
    refail record -o "$T/rec" ./t
    run -0 refail replay "$T/rec"
}

@test "an edit of cmd.args is requested drift, and the diff marks the changed word" {
    record_bench
    sed -i s/200/40/ "$T/rec/cmd.args"
    run -1 refail replay "$T/rec"
    [[ ${lines[0]} == passed:* ]]
    assert_output_has 'requested  argv cmd.args'
    grep -A1 -- '- cycles=200' <<<"$output" | grep -q -- '+ cycles=40'
    assert_output_lacks $'\e['
}

@test "colour shows on a terminal, unless NO_COLOR is set" {
    record_bench
    run -0 clean bash "$PROJECT/tests/lib/on-terminal.bash" "$REFAIL" replay "$T/rec"
    assert_output_has $'\e[1;32mreproduced'
    run -0 clean NO_COLOR=1 bash "$PROJECT/tests/lib/on-terminal.bash" "$REFAIL" replay "$T/rec"
    assert_output_lacks $'\e['
}

@test "--env and --unset change the run, and are listed as requested" {
    record_bench
    run -1 refail replay "$T/rec" --env CYCLES=9 --unset TMPDIR --json
    assert_json '.verdict == "passed" and .faithful and (.drift | map([.name, .severity, .replayed]))
        == [["CYCLES", "requested", "9"], ["TMPDIR", "requested", null]]'
}

@test "any arguments and environment survive a record and a replay, byte for byte" {
    program t <<<'#include <stdio.h>
int main(int argc, char **argv, char **env) {
    for (char ***list = (char **[]){ argv, env, 0 }; *list; list++)
        for (char **s = *list; *s; s++, puts("|"))
            for (char *c = *s; *c; c++) printf("%02hhx ", *c);
    return 1; }'
    program odd <<<'#include <stdlib.h>
#include <unistd.h>
static char *word(void) {
    static const char *likely[] = { "\n", "\r", "\\", "n", "=", "\xef\xbb\xbf", " ", "\r\n" };
    char *text = calloc(1, 64), *at = text;
    for (int n = rand() % 7; n > 0; n--)
        if (rand() % 3) for (const char *c = likely[rand() % 8]; *c; ) *at++ = *c++;
        else *at++ = 1 + rand() % 255;
    return text; }
int main(int argc, char **argv) {
    char *args[20] = { argv[2], "record", "-o", argv[3], "./t" }, *env[12] = { "A=1", "A=2" };
    srand(atoi(argv[1]));
    for (int i = 5, n = 5 + rand() % 8; i < n; i++) args[i] = word();
    for (int i = 2, n = 2 + rand() % 8; i < n; i++) env[i] = word();
    execve(args[0], args, env); }'
    local seed
    for seed in {1..40}; do
        clean ./odd "$seed" "$REFAIL" "$T/rec$seed" >"$T/night" || true
        run -0 refail replay "$T/rec$seed" -o "$T/out" --json
        assert_json '.drift == []'
        cmp "$T/night" "$T/out/run.log"
    done
}

@test "re-saved cmd.args and cmd.env read like the originals" {
    record_bench
    local file
    for file in "$T"/rec/cmd.{args,env}; do
        { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$file" && printf '\r\n\r\n'; } >"$T/saved"
        mv "$T/saved" "$file"
    done
    run -0 refail replay "$T/rec" --json
    assert_json '.drift == []'
    printf './t\n200' >"$T/rec/cmd.args"
    run -0 refail replay "$T/rec" --json
    assert_json '.drift == []'
}

@test "a missing, empty, cut-off or newer record gets one line and exit 2" {
    record_bench
    refused() {
        run -2 refail replay "$1"
        assert_equal "${#lines[@]}" 1
        assert_output_has "$2"
    }
    refused nowhere 'No such file'
    mkdir empty && refused empty 'is not a record'
    cp -r "$T/rec" cut && truncate -s 300 cut/run.json && refused cut 'cut off'
    cp -r "$T/rec" blank && : >blank/cmd.args && refused blank 'cmd.args is empty'
    cp -r "$T/rec" lacking && rm lacking/run.json && refused lacking 'cut short'
    cp -r "$T/rec" mute && rm mute/run.log && refused mute run.log
    cp -r "$T/rec" newer && sed -i 's/"format": *1/"format": 2/' newer/run.json && refused newer 'newer refail'
    cp -r "$T/rec" evil && sed -i 's|/work/t"|/work/../../t"|' evil/manifest.json && refused evil 'plain absolute path'
}

@test "-o replaces an earlier replay, and nothing else" {
    record_bench
    run -0 refail replay "$T/rec" -o out
    run -0 refail replay "$T/rec" -o out
    echo precious >out/notes
    run -2 refail replay "$T/rec" -o out
    assert_output_has notes
    [[ -e out/notes && -e out/run.log ]]
    run -2 refail replay "$T/rec" -o "$T/rec"
    cp -r "$T/rec" other
    run -2 refail replay "$T/rec" -o other
    diff -r "$T/rec" other
}

@test "a replay is a whole record, which outlives its original" {
    record_bench
    run -0 refail replay "$T/rec" -o "$T/first"
    rm -r "$T/rec" t
    run -0 refail replay "$T/first"
}

@test "--strict also demands an equal console" {
    script t <<END
[ -e "$T/tmp/neighbour" ] && echo busy
echo 'ERROR: same'
END
    refail record -o "$T/rec" ./t
    touch "$T/tmp/neighbour"
    run -0 refail replay "$T/rec"
    run -1 refail replay "$T/rec" --strict --accept-drift neighbour
}

@test "an infrastructure error makes a replay inconclusive" {
    script t <<END
[ -e "$T/tmp/down" ] && { echo 'cannot reach the farm'; exit 9; }
echo 'ERROR: real bug'
END
    refail record -o "$T/rec" --infra-pattern 'reach the farm' ./t
    touch "$T/tmp/down"
    run -3 refail replay "$T/rec" --accept-drift down
    assert_output_has infrastructure
}

@test "a limit that cannot be restored blocks the verdict, unless it is accepted" {
    script t <<<'[ "$(ulimit -n)" -lt 400 ]'
    run -1 refail record -o "$T/rec" --limit nofile=512 ./t
    local lowered=(prlimit --nofile=128)
    ((EUID != 0)) || lowered+=(setpriv --bounding-set -sys_resource)
    run -3 clean "${lowered[@]}" "$REFAIL" replay "$T/rec" --json
    assert_json '.faithful == false and (.drift[0] | [.what, .name, .severity, .recorded, .replayed])
        == ["limit", "nofile", "blocking", "512", "128"]'
    run -1 clean "${lowered[@]}" "$REFAIL" replay "$T/rec" --accept-drift nofile
}

@test "nice, personality, blocked signals and dropped capabilities come back" {
    script t <<<'nice; cat /proc/self/personality; grep -E "^(SigBlk|CapEff|CapBnd|NoNewPrivs)" /proc/self/status; exit 1'
    local harness=(nice -n 3 setarch -R env --block-signal=USR2 setpriv --no-new-privs)
    ((EUID != 0)) || harness+=(--bounding-set '-chown,-net_raw')
    run -1 clean "${harness[@]}" "$REFAIL" record -o "$T/rec" ./t
    run -0 refail replay "$T/rec" -o "$T/out"
    diff "$T/rec/run.log" "$T/out/run.log"
}

@test "a dead jobserver is left out, and stale job variables are suspect" {
    run -1 clean MAKEFLAGS='-j4 --jobserver-auth=3,4' SLURM_JOB_ID=7 "$REFAIL" record -o "$T/rec" -- \
        sh -c 'echo "ERROR: x"; echo "[$MAKEFLAGS]"; exit 1'
    run -0 refail replay "$T/rec" -o "$T/out" --json
    assert_json '.drift | map([.name, .severity]) == [["SLURM_*", "suspect"], ["jobserver", "suspect"]]'
    grep -qxF '[-j4 ]' "$T/out/run.log"
}

@test "seeds that the run chose are pinned" {
    script sim <<'END'
seed=$(od -An -N4 -tu4 /dev/urandom | tr -d ' ')
case "$*" in
    +ntb_random_seed_automatic) echo "NOTE: automatic random seed used: $seed" ;;
    +ntb_random_seed=*) seed=${1#*=} ;;
    '-sv_seed random') echo "# Sv_Seed = $seed" ;;
    '-svseed random') echo "SVSEED set randomly from command line: $seed" ;;
    -sv*) seed=$2 ;;
    cocotb) seed=${COCOTB_RANDOM_SEED:-$seed}; echo "Seeding Python random module with $seed" ;;
    hidden) echo "NOTE: automatic random seed used: $seed"; seed=$((seed + 1)) ;;
esac
echo "ERROR: mismatch in packet $seed"
END
    local flags
    for flags in +ntb_random_seed_automatic '-sv_seed random' '-svseed random' cocotb; do
        # shellcheck disable=SC2086
        refail record -o "$T/rec" ./sim $flags
        run -0 refail replay "$T/rec" --json
        assert_json '.pinned_seeds | length == 1'
    done
    refail record -o "$T/rec" sh ./sim hidden
    run -3 refail replay "$T/rec" --json
    assert_json '.drift[0].what == "seed"'
}

@test "GLib's seed is pinned in a real GLib test" {
    # shellcheck disable=SC2046
    program t $(pkg-config --cflags --libs glib-2.0) <<<'#include <glib.h>
static void draw(void) { g_assert_cmpint(g_test_rand_int(), ==, 0); }
int main(int argc, char **argv) { g_test_init(&argc, &argv, NULL); g_test_add_func("/draw", draw); return g_test_run(); }'
    run -134 refail record -o "$T/rec" ./t
    run -0 refail replay "$T/rec" -o "$T/out"
    assert_equal "$(grep 'assertion failed' "$T/out/run.log")" "$(grep 'assertion failed' "$T/rec/run.log")"
}

@test "--shell opens where the test ran, and --under and --gdb run it there" {
    program t <<<'#include <stdio.h>
#include <stdlib.h>
static void parse(char *line) { if (line[0] == 66 && getenv("MODE")) *(volatile int *)0 = 1; }
int main(void) { char line[9]; parse(fgets(line, 9, stdin)); }'
    echo Bad >"$T/input"
    run -139 clean MODE=x "$REFAIL" record -o "$T/rec" --limit nofile=90 ./t <"$T/input"
    rm t

    run -0 refail replay "$T/rec" --shell <<<'echo "$MODE $(ulimit -n)"; eval "$REFAIL_COMMAND"; echo "status $?"'
    assert_output_has $'x 90\n'
    assert_output_has 'status 139'
    run -0 refail replay "$T/rec" --gdb <<<$'run\nbacktrace'
    assert_output_has 'in parse (line='
    run refail replay "$T/rec" --under 'valgrind -q'
    assert_output_has 'Invalid write of size 4'
    run -2 refail replay "$T/rec" --under no-such-tool
}

@test "Ctrl-C ends the replay and all that it started" {
    script t <<END
[ -e "$T/tmp/hang" ] || exit 1
setsid sleep 600 &
echo \$! >"$T/tmp/pid"
wait
END
    run -1 refail record -o "$T/rec" ./t
    touch "$T/tmp/hang"
    in_background "$REFAIL" replay "$T/rec" --allow-write "$T/tmp"
    local pid=$! status=0
    wait_until test -s "$T/tmp/pid"
    kill -INT "$pid"
    wait "$pid" || status=$?
    assert_equal "$status" 2
    is_gone "$(cat "$T/tmp/pid")"
    [[ ! -e $T/rec/replays ]]
}

@test "a test that signals its own process group does not call its replay off" {
    script t <<<'trap "kill 0" EXIT; sleep 1000 & echo "ERROR: lane 7"'
    run ! clean setsid --wait "$REFAIL" record -o "$T/rec" ./t
    run -0 refail replay "$T/rec"
}

@test "a failure that watching disturbs is replayed unwatched" {
    program t <<'END'
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>
int main(void)
{
    struct rusage usage;

    for (int i = 0; i < 2000; i++)
        access("/", F_OK);
    getrusage(RUSAGE_SELF, &usage);
    puts(usage.ru_nvcsw > 1000 ? "ERROR: kept waiting" : "ERROR: wrong sum");
    return 1;
}
END
    run -1 refail record -o "$T/rec" ./t
    run -0 refail replay "$T/rec" --json
    assert_json '(.watched | not) and any(.notes[]; contains("--no-trace"))'
}
