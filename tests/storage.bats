#!/usr/bin/env bats
# What the records in one root share, and what they cost.
# shellcheck disable=SC2016

load lib/common
load lib/faults

setup_file() { build_signal_at; }

# fails NAME [OPTION...]: records a failure that names every file in the working directory.
fails() { run -1 refail record -o "$T/runs/$1" "${@:2}" -- false ./*; }

# A file is remembered by its status only once it is older than the clock's tick.
settle() { sleep 0.05; }

random_file() { head -c "$2" /dev/urandom >"$1"; }

kept_path() { echo "$T/runs/$1/files/$(sha256sum "$2" | cut -d' ' -f1)"; }

# copies FILE: on how many inodes the root has its contents.
copies() { find "$T/runs" -name "$(sha256sum "$1" | cut -d' ' -f1)" -printf '%i\n' | sort -u | wc -l; }

kept_kib() { find "$T"/runs/*/files -type f -printf '%i %s\n' | sort -u | awk '{ sum += $2 } END { print int(sum / 1024) }'; }

assert_whole() {
    jq -r '(input_filename | rtrimstr("manifest.json")) as $record
        | .entries[] | select(.role == "input" and .sha256)
        | "\(.sha256)  \($record)files/\(.sha256)"' "${@/%//manifest.json}" | sha256sum --check --quiet
}

# Only those that name the root: a failure also looks at /tmp, which other tests change.
count_calls() {
    random_file own 300K && settle
    run -1 clean strace -y -o "$T/trace" -E ASAN_OPTIONS=detect_leaks=0 \
        "$REFAIL" record --in "$T/runs" "$@" -- false own
    grep -cF "$T/runs" "$T/trace"
}

fill_root() { clean sh -c 'for i in $(seq "$1"); do echo "$1 $i" >own; "$0" record --in "$2" false own; done; true' "$REFAIL" "$1" "$T/runs"; }

@test "a failure makes no more system calls in a crowded root, also when the quota is full" {
    fill_root 30
    local few few_full
    count_calls >/dev/null
    few=$(count_calls) few_full=$(count_calls --quota 1K)
    fill_root 120
    (($(count_calls) <= few + 20))
    (($(count_calls --quota 1K) <= few_full + 80))
}

@test "a second failure opens no unchanged file, and stores none again" {
    seq 100 | split -l 1 && settle
    fails first
    run -1 clean strace -f -o "$T/trace" -E ASAN_OPTIONS=detect_leaks=0 -e trace=openat,open \
        "$REFAIL" record -o "$T/runs/second" false
    run -1 grep -E '"[^"]*x[a-z]{2}"' "$T/trace"
    assert_equal "$(copies xaa) $(copies xdv)" '1 1'
    assert_whole "$T/runs/second"
}

@test "a file that was rewritten with its size and time is kept anew" {
    echo one >input && touch -d @1000 input && settle
    fails first
    echo two >input && touch -d @1000 input && settle
    fails second
    assert_equal "$(cat "$(kept_path second input)")" two
}

@test "a file that an earlier failure kept is searched again for this run's secret" {
    echo canary-5f0c9e21d7 >input && settle
    run -1 clean API_TOKEN=another-value "$REFAIL" record -o "$T/runs/first" false
    [[ -e $(kept_path first input) ]]
    run -1 clean API_TOKEN=canary-5f0c9e21d7 "$REFAIL" record -o "$T/runs/second" false
    [[ ! -e $(kept_path second input) ]]
}

@test "recorders that fail at once store each file once" {
    seq 200 | split -l 1 && settle
    run clean sh -c 'seq 12 | xargs -P 12 -I{} "$0" record --in "$1" false' "$REFAIL" "$T/runs"
    assert_equal "$(find "$T"/runs/*/files -size -2 -type f -printf '%i %f\n' | sort -u | wc -l)" 200
    assert_whole "$T"/runs/*
}

@test "contents are found in an old record, a renamed one, and after their first owner is gone" {
    random_file image 300K && fails old
    mv image "$T/image"
    fill_root 12
    mv "$T/image" image && fails again
    assert_equal "$(copies image)" 1
    rm -r "$T/runs/old"
    random_file small 1K
    fails same-name && fails same-name && fails same-name
    assert_equal "$(copies image) $(copies small)" '1 1'
}

@test "the quota counts shared files after their first owner is deleted, and frees them with the last" {
    local night
    for night in 1 2 3 4; do
        random_file image 100K
        fails "$night-a" --quota 300K && fails "$night-b" --quota 300K
        rm -r "$T/runs/$night-a"
    done
    (($(kept_kib) <= 300))
    [[ -e $T/runs/2-b/files && ! -e $(kept_path 4-b image) ]]
    rm -r "$T/runs/1-b"
    fails 1-b --quota 300K
    [[ -e $(kept_path 1-b image) ]]
}

@test "a copied root is counted anew, and so is one whose index is damaged" {
    random_file image 100K
    fails a && fails b
    mv "$T/runs" "$T/original" && cp -r "$T/original" "$T/runs"
    random_file image 100K
    fails c --quota 250K
    [[ ! -e $(kept_path c image) ]]
    random_file "$T/runs/.kept-index-$(id -u)" 50K
    fails d --quota 250K
    [[ ! -e $(kept_path d image) ]]
    fails e --quota 1M
    [[ -e $(kept_path e image) ]]
}

@test "a record that is alone leaves nothing beside it" {
    echo x >input && fails only
    assert_equal "$(ls -A "$T/runs")" only
}

@test "where a file can have no more links, every record is whole" {
    echo x >input
    local name
    for name in a b; do
        run -1 clean strace -o /dev/null -E ASAN_OPTIONS=detect_leaks=0 -e inject=linkat:error=EMLINK \
            "$REFAIL" record -o "$T/runs/$name" false input
    done
    assert_equal "$(copies input)" 2
    assert_whole "$T"/runs/*
}

@test "a prune that is killed leaves each record whole or gone, and the next one finishes" {
    seq 10 | split -l 1
    fails a && fails b && fails deep/c
    mv "$T/runs" "$T/original" && cp -a "$T/original" "$T/runs"
    signal_at 0 9 "$REFAIL" prune --older-than 0s "$T/runs"
    local moment record
    for moment in $(moments 40); do
        rm -r "$T/runs" && cp -a "$T/original" "$T/runs"
        signal_at "$moment" 9 "$REFAIL" prune --older-than 0s "$T/runs" || true
        for record in a b deep/c; do
            [[ ! -e $T/runs/$record ]] || diff -r "$T/original/$record" "$T/runs/$record"
        done
        refail prune --older-than 0s "$T/runs"
        assert_equal "$(find "$T/runs" -type f)" ''
    done
}
