#!/usr/bin/env bats
# Input that comes by a descriptor above 2, or from a terminal.
# shellcheck disable=SC2016

load lib/common

# from_bash SCRIPT: runs it with `record` standing for a recording into $T/rec.
from_bash() { clean bash -c "record() { \"\$0\" record -o '$T/rec' \"\$@\"; }; $1" "$REFAIL"; }

# typing TEXT COMMAND...: runs COMMAND on a terminal on which a line of TEXT is typed.
typing() {
    clean SHELL="$BASH" script --quiet --return --command "$(printf '%q ' "${@:2}")" /dev/null <<<"$1"
}

@test "a file that the run read from a descriptor is kept, and opened where it stood" {
    printf '%s\n' skipped bad >"$T/list"
    script t <<<'read -r word <&3; [ "$word" != bad ] || { echo "ERROR: $word"; exit 1; }'
    run -1 from_bash "{ read -u 3; record ./t; } 3<$T/list"
    echo good >"$T/list"
    for how in --strict --no-namespace; do
        run -0 refail replay "$T/rec" "$how" --json
        assert_json '.faithful and all(.drift[]; .what != "descriptor")'
    done
    run -0 refail replay "$T/rec/replays/1"
    run -0 refail replay "$T/rec" --current --expect passed
}

@test "a file that argv names as /dev/fd/N is kept too" {
    echo bad >"$T/list"
    run -1 from_bash "record sh -c '! grep bad /dev/fd/7' 7<$T/list"
    rm "$T/list"
    run -0 refail replay "$T/rec" --strict
}

@test "input from a pipe above descriptor 2 makes a pass inconclusive" {
    script reads <<<'read -r word <&3; [ "$word" != bad ]'
    script opens <<<'! grep -qs bad /proc/self/fd/3'
    for command in './reads 3<<<bad' './opens 3< <(echo bad)' "sh -c '! grep -qs bad \$0' <(echo bad)"; do
        run -1 from_bash "record $command"
        run -3 refail replay "$T/rec" --json
        assert_json '.drift[0] | .what == "descriptor" and .severity == "blocking"'
    done
}

@test "descriptors that a harness leaks block nothing, and can be written as before" {
    seq 3 >"$T/names"
    script t <<<"echo progress >&6 || exit 2; [ -e $T/tmp/calm ]"
    run -1 from_bash "{ read -u 3; record ./t; } 3<$T/names 4< <(seq 3) 5<>$T/lock 6>$T/progress"
    touch "$T/tmp/calm"
    run -1 refail replay "$T/rec" --json --accept-drift calm
    assert_json '.verdict == "passed" and [.drift[] | select(.what == "descriptor") | .name] == ["3"]'
    assert_equal "$(cat "$T/progress")" progress
}

@test "a replayed test gets none of its caller's descriptors" {
    run -0 refail record -o "$T/rec" test ! -e /dev/fd/9 9<&-
    run -0 refail replay "$T/rec" 9</dev/null
}

@test "what was typed makes a pass inconclusive" {
    script stdin <<<'read -r word; [ "$word" != bad ]'
    script tty <<<'exec </dev/null; read -r word </dev/tty; [ "$word" != bad ]'
    for test in ./stdin ./tty; do
        run -1 typing bad "$REFAIL" record -o "$T/rec" "$test"
        run -3 refail replay "$T/rec" --json
        assert_json '.drift[0] | .what == "terminal" and .name == "input"'
    done
}

@test "a terminal that is only opened, set up and written to blocks nothing" {
    script t <<END
modes=\$(stty -g) && stty raw && stty "\$modes" || exit 2
bash -c 'seq 50000 >/dev/tty' || exit 2
(bash -ic /bin/true) >/dev/null 2>&1 # leaves the foreground to a group that is gone
[ -e $T/tmp/calm ]
END
    run -1 clean bash "$PROJECT/tests/lib/on-terminal.bash" "$REFAIL" record -o "$T/rec" ./t
    touch "$T/tmp/calm"
    run -1 refail replay "$T/rec" --json --accept-drift calm
    assert_json '.verdict == "passed"'
}
