#!/usr/bin/env bats
# shellcheck disable=SC2016

load lib/common

# record_sequence DIR OUTCOME...: a test whose successive runs end in these ways.
record_sequence() {
    local queue=$T/tmp/${1##*/}.queue
    printf '%s\n' "${@:2}" >"$queue"
    let_replays_write "$T/tmp"
    script t <<END
next=\$(flock "$queue.lock" sh -c 'head -n 1 "$queue"; sed -i 1d "$queue"')
[ "\$next" = pass ] || { echo "ERROR: \$next"; exit 1; }
END
    refail record -o "$1" ./t >/dev/null || true
}

@test "a failure that always comes back is stable" {
    record_sequence "$T/rec" bug bug bug bug bug bug
    run -0 refail stability "$T/rec" -j 3 --json
    assert_json '.records[0] | .verdict == "stable" and .replays == 5 and .reproduced == 5
        and (.interval[0] * 1000 | round) == 566 and .interval[1] == 1'
    run -0 refail show "$T/rec"
    assert_output_has 'stable, 5 of 5'
    assert_equal "$(find "$T/tmp" -name 'refail*')" ''
}

@test "mixed outcomes are flaky, and each distinct one is counted" {
    record_sequence "$T/rec" bug bug pass other bug pass pass
    run -1 refail stability "$T/rec" -n 6
    assert_output_has 'flaky'
    assert_output_has '2 of 6 replays (33%; 95% interval 10% to 70%)'
    assert_output_has '3 × passed'
    assert_output_has '1 × different    ERROR: other'
    assert_output_has nondeterministic
}

@test "replays that are all alike and never reproduce allow for a rare flake" {
    record_sequence "$T/rec" bug pass pass pass
    run -1 refail stability "$T/rec" -n 3 --load
    [[ ${lines[0]} == never:* ]]
    assert_output_has 'It may be a rare flake, of up to 56%'
}

@test "no rate is quoted over unfaithful replays" {
    script t <<<'exit 1'
    run -1 refail record -o "$T/rec" --keep never ./t
    script t <<<'exit 0'
    run -3 refail stability "$T/rec" --json
    assert_json '.records[0] | .verdict == "inconclusive" and (has("interval") or has("rate") | not)'
    run -3 refail stability "$T/rec"
    assert_output_lacks '%'
}

@test "of a root, every failed record is replayed, and a damaged one stops nothing" {
    record_sequence "$T/runs/a" bug bug bug
    record_sequence "$T/runs/deep/b" bug pass pass
    record_sequence "$T/runs/c" pass
    cp -r "$T/runs/a" "$T/runs/damaged" && : >"$T/runs/damaged/run.json"
    run -1 --separate-stderr refail stability "$T/runs" -n 2 --json
    assert_json '.records | map(.verdict) == ["stable", "never"]'
    # shellcheck disable=SC2154
    [[ $stderr == *damaged* ]]
}

@test "a terminal gets a progress bar" {
    run -1 refail record -o "$T/rec" false
    run -0 clean bash "$PROJECT/tests/lib/on-terminal.bash" "$REFAIL" stability "$T/rec" -n 2
    assert_output_has '[############............] 1/2'
}

@test "wrong usage is refused" {
    run -2 refail stability nowhere
    run -2 refail stability .
    assert_output_has 'holds no record'
    run -2 refail stability . -n 0
    run -1 refail record -o "$T/rec" false
    run -2 refail stability "$T/rec" --via no-such-launcher
    assert_output_has no-such-launcher
}

@test "--via takes odd paths through a launcher that splits words again, and one that does not" {
    local launcher odd="$T/it's \$a (b)"
    # shellcheck disable=SC2016 # as ssh does
    script "$T/like-ssh" <<<'cd / && exec sh -c "$*"'
    mkdir "$odd"
    cp "$REFAIL" "$odd/refail"
    script fails <<<'echo "ERROR: no luck"; exit 1'
    run -1 refail record -o "$odd/rec" -- ./fails
    for launcher in "$T/like-ssh" env; do
        run -0 clean "$odd/refail" stability "$odd/rec" -n 2 --via "$launcher" --json
        assert_json '.records[0] | .verdict == "stable" and .replays == 2 and .lost == 0'
    done
}
