#!/usr/bin/env bats
# The night-and-morning stories of tests/data/scenarios.

load lib/common
load lib/users

setup() { public_setup; }
teardown() { public_teardown; }

# play RUNNER GLOB: every matching story must end as it expects.
play() {
    local story name played=0
    need_namespaces "$1"
    cp -r "$PROJECT/tests/lib" "$PROJECT/tests/data/scenarios" "$T"
    chmod -R a+rX "$T/lib" "$T/scenarios"
    for story in "$T"/scenarios/$2.sh; do
        name=${story##*/}
        # A sanitized refail cannot start behind a story's own LD_PRELOAD.
        [[ $name == env-fault-injection.sh ]] && is_sanitized && continue
        mkdir -m 777 "$T/${name%.sh}"
        "$1" bash "$T/lib/scenario.bash" "$REFAIL" "$story" "$T/${name%.sh}" </dev/null ||
            fail "the story $name went wrong"
        played=$((played + 1))
    done
    ((played > 0))
}

@test "arguments come back byte for byte" { play clean 'argv-*'; }
@test "the working directory comes back, and the original is left alone" { play clean 'cwd-*'; }
@test "the night's environment comes back, and none of the morning's" { play clean 'env-*'; }
@test "a rebuilt, edited or deleted program comes back" { play clean 'image-*'; }
@test "limits come back, or the replay says that it proves nothing" { play clean 'limit-*'; }
@test "aborts, daemons and crashing grandchildren replay" { play clean 'process-*'; }
@test "affinity, ignored signals and the umask come back" { play clean 'state-*'; }
@test "closed, redirected, piped and terminal streams come back" { play clean 'stdio-*'; }
@test "the same failure is told from a different one" { play clean 'verdict-*'; }

@test "every story ends the same for an ordinary user" {
    need_root
    play as_nobody '*'
}
