#!/usr/bin/env bats
# The labelled logs: every finding, every pair, and what must hold for any log.

load lib/common

LOGS=$PROJECT/tests/data/logs

# check_labels FOLDER: prints each log whose findings are not those of expected.json.
check_labels() {
    local name
    jq -r 'keys[]' "$LOGS/$1/expected.json" | while read -r name; do
        refail findings --json "$LOGS/$1/$name" 2>/dev/null || echo '{}'
    done | jq -rs --slurpfile expected "$LOGS/$1/expected.json" '
        def fits($want): .file |= (. // "" | split("/") | last) | . as $got
            | all($want | to_entries[]; .value == null or $got[.key] == .value);
        def of_kind($kind): map(select(.kind == $kind)) | length;
        [., ($expected[0] | to_entries | sort_by(.key))] | transpose[]
        | .[0].findings as $found | .[1].value as $labels
        | select(($found != null and ($labels != [] or $found == [])
            and all($labels[]; . as $want | any($found[]; fits($want))
                and ($found | of_kind($want.kind)) == ($labels | of_kind($want.kind)))) | not)
        | .[1].key'
}

# check_pairs FOLDER: prints each row of pairs.tsv that gets the wrong answer, in either order.
check_pairs() {
    local a b relation why forward backward wanted
    while IFS=$'\t' read -r a b relation why; do
        forward=0 backward=0 wanted=1
        [[ $relation != same ]] || wanted=0
        refail diff "$LOGS/$1/$a" "$LOGS/$1/$b" &>/dev/null || forward=$?
        refail diff "$LOGS/$1/$b" "$LOGS/$1/$a" &>/dev/null || backward=$?
        ((forward == wanted && backward == wanted)) || echo "$a $b are $relation: $why"
    done <"$LOGS/$1/pairs.tsv"
}

# check_unchanged_by FILTER...: prints each log that is another failure after the filter.
check_unchanged_by() {
    local log
    for log in "$LOGS"/{local,kernel}/*.1.log "$LOGS"/{consan,wild}/*.log; do
        "$@" <"$log" >changed.log
        refail diff "$log" changed.log &>/dev/null || echo "${log#"$LOGS"/}"
    done
}

@test "every label of the sanitizers', languages' and simulators' logs is found" {
    assert_equal "$(check_labels local)" ''
}

@test "every label of the kernel's, ConSan's and CI systems' logs is found" {
    assert_equal "$(check_labels kernel; check_labels consan; check_labels wild)" ''
}

@test "a wrong label is noticed" {
    mkdir wrong
    cp "$LOGS/local/asan_heap_gcc.1.log" wrong/a.log
    echo '{"a.log": [{"kind": "asan", "function": "main"}]}' >wrong/expected.json
    assert_equal "$(LOGS=$PWD check_labels wrong)" a.log
}

@test "every pair is told the same or different, in either order" {
    assert_equal "$(check_pairs local; check_pairs kernel)" ''
}

@test "a log is the same failure as itself" {
    assert_equal "$(check_unchanged_by cat)" ''
}

@test "a log is the same failure with colour, CRLF and a byte-order mark" {
    assert_equal "$(check_unchanged_by sed -E '1s/^/\xef\xbb\xbf/; s/[A-Z]/\x1b[1;31m&\x1b[0m/; s/$/\r/')" ''
}

@test "a log is the same failure behind a CI server's timestamps" {
    assert_equal "$(check_unchanged_by sed 's/^/2026-01-31T02:15:09.1180342Z /')" ''
}

@test "a log is the same failure with other pids and addresses" {
    assert_equal "$(check_unchanged_by sed -E 's/==[0-9]+==/==77==/; s/(pid=|PID: )[0-9]+/\177/
        s/0x(55|56|7f)[0-9a-f]{4}([0-9a-f]{6})\b/0x\1abcd\2/g')" ''
}

@test "a log is the same failure when compressed, or in UTF-16" {
    assert_equal "$(check_unchanged_by gzip -1)" ''
    assert_equal "$(check_unchanged_by iconv -f utf-8 -t utf-16)" ''
}

@test "a failure keeps its signature amid a long log of other output" {
    local log
    seq -f 'cycle %g: bus idle' 20000 >filler
    for log in "$LOGS"/local/{asan_uaf_gcc,tsan_race_clang,python_chained,icarus_error}.1.log \
        "$LOGS/kernel/use-after-free.1.log"; do
        cat filler "$log" filler >long.log
        assert_equal "$(refail findings --json long.log | jq -c '[.signature, .findings[0].log_line - 20000]')" \
            "$(refail findings --json "$log" | jq -c '[.signature, .findings[0].log_line]')"
    done
}

@test "a log cut off anywhere is read without a fault" {
    local log size
    for log in "$LOGS"/local/{asan_uaf_gcc,tsan_locks_clang,pytest_keyerror}.1.log \
        "$LOGS"/kernel/null-deref.1.log; do
        for ((size = 1; size < $(wc -c <"$log"); size += 211)); do
            head -c "$size" "$log" | refail findings - &>/dev/null || fail "$log at $size"
        done
    done
}
