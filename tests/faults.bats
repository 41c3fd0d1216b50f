#!/usr/bin/env bats
# The recorder is killed, or its disk fails it. The test's own result stands, and no record lies.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load lib/common
load lib/faults
load lib/users

setup_file() { build_signal_at; }

# A failing test with an input, standard input, a log file and rules of its project.
setup() {
    common_setup
    echo 7 >input
    echo word >"$T/stdin"
    echo '{}' >refail.json
    script t <<'END'
read -r number <"$1"
read -r word
echo "started with $word" >sim.log
echo "ERROR: lane $number is stuck"
exit 5
END
    TEST=(--log sim.log -- ./t input)
}

need_mounts() { clean unshare -rm mount -t tmpfs none "$T/tmp" || skip "needs a mount namespace"; }

# record_killed_at N OPTION...: prints the exit status.
record_killed_at() {
    local status=0
    rm -f sim.log
    signal_at "$1" 9 "$REFAIL" record "${@:2}" "${TEST[@]}" <"$T/stdin" &>/dev/null || status=$?
    echo "$status"
}

# Each kept file is there, under the digest of its contents.
assert_kept_files_whole() {
    jq -r '(input_filename | rtrimstr("manifest.json")) as $record
        | .entries[] | select(.role == "input" and .sha256)
        | "\(.sha256)  \($record)files/\(.sha256)"' "$@" | sha256sum --check --quiet
}

@test "killed at 200 moments, a record is whole after seal, or says that it is cut short" {
    local moment count=0 dir whole=()
    record_killed_at 0 -o "$T/warms-caches/run"
    assert_equal "$(record_killed_at 0 -o "$T/counts-calls/run")" 5
    # So few calls follow the seal that the moments may miss them: the last run is left alone.
    for moment in $(moments 200) 0; do
        count=$((count + 1))
        [[ $(record_killed_at "$moment" -o "$T/night/$count/run") == @(137|5) ]]
    done
    assert_equal "$(jq -r .state "$T"/night/*/run/run.json | sort -u | xargs)" 'ended running sealed'
    run -0 refail triage "$T/night" --json
    assert_json '.damaged | length > 0 and all(.error | contains("cut short"))'
    local damaged
    damaged=$(jq -c '[.damaged[].record]' <<<"$output")

    run -2 --separate-stderr refail seal "$T/night" --json
    assert_json ".damaged == $damaged and .running == [] and (.sealed | length > 10)"
    assert_no_leftovers seal
    for dir in "$T"/night/*/run; do
        if [[ -e $dir/run.json ]]; then
            whole+=("$dir")
            [[ ! -e $dir/before && $(<"$dir/tool.rc") == @(137|5) ]]
            [[ $(<"$dir/refail.json") == '{}' && $(<"$dir/stdin") == word ]]
        else
            [[ $damaged == *\"$dir\"* || -z $(ls -A "$dir") ]]
        fi
    done
    output=$(jq --slurp . "${whole[@]/%//run.json}")
    assert_json 'all(.state == "sealed" and .result.failed and .manifest.kept_files >= 2)'
    assert_json 'all(.outcome.ending == "killed" or (.result.title | contains("lane 7 is stuck")))'
    assert_kept_files_whole "${whole[@]/%//manifest.json}"
    run -0 refail triage "$T/night" --json
    assert_json "[.groups[].records[]] | length == ${#whole[@]}"

    rm input t
    for dir in $(jq -r 'select(.outcome.status == 5) | input_filename' "${whole[@]/%//run.json}" |
        sed -n '1~16s|/run.json||p'); do
        run -0 refail replay "$dir"
    done
}

@test "killed while it replaces an earlier record, it leaves a folder that -o takes again" {
    local moment
    TEST=(true)
    record_killed_at 0 -o "$T/out"
    record_killed_at 0 -o "$T/out"
    for moment in $(moments 100); do
        record_killed_at "$moment" -o "$T/out"
        assert_equal "$(refail record -o "$T/out" true <"$T/stdin" 2>&1)" ''
    done
}

@test "a seal that is killed can be repeated" {
    local moment count=0
    run -137 refail record -o "$T/killed" -- sh -c 'kill -KILL $PPID; exec sleep 60' ./t input
    cp -a "$T/killed" "$T/counts-calls"
    signal_at 0 9 "$REFAIL" seal "$T/counts-calls"
    for moment in $(moments 40); do
        mkdir -p "$T/night/$((++count))" && cp -a "$T/killed" "$T/night/$count/run"
        signal_at "$moment" 9 "$REFAIL" seal "$T/night/$count" || (($? == 137))
    done
    run -0 refail seal "$T/night"
    assert_no_leftovers seal
    output=$(jq --slurp . "$T"/night/*/run/run.json)
    assert_json 'length == 40 and all(.state == "sealed" and .manifest.kept_files >= 2)'
    assert_kept_files_whole "$T"/night/*/run/manifest.json
}

@test "a disk that fills at any stage leaves the test's result alone, and the record says so" {
    need_mounts
    local pages dir
    # on-disk PAGES RESULTS REFAIL ARGUMENT...
    script "$T/on-disk" <<'END'
mount -t tmpfs -o "nr_blocks=$1" none ../disk || exit 9
results=$2 refail=$3
shift 3
"$refail" record -o ../disk/run "$@" >"$results/stdout" 2>"$results/stderr"
status=$?
cp -a ../disk/. "$results" && exit $status
END
    mkdir ../disk
    for pages in {1..40}; do
        dir=$T/night/$pages
        mkdir -p "$dir" && rm -f sim.log
        run -5 clean unshare -rm "$T/on-disk" "$pages" "$dir" "$REFAIL" "${TEST[@]}" < <(echo word)
        assert_equal "$(<"$dir/stdout") / $(<sim.log)" 'ERROR: lane 7 is stuck / started with word'
        run -1 grep -v '^refail: warning: ' "$dir/stderr"
        if [[ ! -s $dir/stderr ]]; then
            run -0 refail replay "$dir/run" --json
            assert_json '.faithful'
            break
        elif [[ -e $dir/run ]]; then
            assert_json '.outcome.status == 5 and .state == "sealed"' "$dir/run/run.json"
        fi
    done
    grep -q 'No space left on device; the test runs unrecorded' "$T/night/1/stderr"
    [[ ! -s $dir/stderr ]]
    assert_no_leftovers 'a full disk'
}

@test "a pass whose console fills the disk is still a pass" {
    need_mounts
    mkdir "$T/disk"
    run -0 --separate-stderr clean unshare -rm sh -c 'mount -t tmpfs -o nr_blocks=8 none "$1" &&
        "$0" record -o "$1/run" seq 200000 | cksum && cp -a "$1/run" "$1.copy"' "$REFAIL" "$T/disk"
    assert_equal "$output" "$(seq 200000 | cksum)"
    assert_json '.outcome.status == 0 and (.warnings[0] | contains("run.log is cut short"))' \
        "$T/disk.copy/run.json"
    run -0 refail triage --check "$T/disk.copy"
}

@test "a root that is read-only, or turns so during the run, leaves the test's result alone" {
    need_mounts
    mkdir "$T/disk"
    run -5 --separate-stderr clean unshare -rm sh -c 'mount -t tmpfs -o ro none "$1" &&
        echo word | "$0" record --in "$1" ./t input' "$REFAIL" "$T/disk"
    assert_equal "$output" 'ERROR: lane 7 is stuck'
    [[ $stderr == *'Read-only file system; the test runs unrecorded' ]]

    run -5 --separate-stderr clean unshare -rm "$REFAIL" record --in "$T/disk" -- sh -c \
        'mount --bind -o ro "$0" "$0" && echo word | ./t input' "$T/disk"
    assert_equal "$output" 'ERROR: lane 7 is stuck'
    [[ $stderr == *'Read-only file system; the record '*' is not whole'* ]]
}

@test "a record that is deleted during the run leaves the test's result alone" {
    run -5 --separate-stderr refail record -o "$T/out" -- sh -c \
        'rm -r "$0" && echo word | ./t input' "$T/out"
    assert_equal "$output" 'ERROR: lane 7 is stuck'
    [[ $stderr == *'is not whole'* ]]
}

@test "a warning that cannot be written leaves the test's result alone" {
    local root broken
    open_unread_pipe
    for root in "$T/night" /dev/null/night; do
        for broken in '>&8 2>&8' '>/dev/full 2>&1' '>&- 2>&-'; do
            run -5 clean sh -c "\"\$@\" $broken" - "$REFAIL" record --in "$root" --log absent \
                -- sh -c 'exit 5'
        done
    done
}

@test "a replay whose log fills the disk gives no verdict" {
    need_mounts
    mkdir "$T/disk"
    refail record -o "$T/night" -- sh -c 'seq 200000; echo "ERROR: at the end"' >/dev/null
    run -2 clean unshare -rm sh -c 'mount -t tmpfs -o size=512k none "$1" &&
        "$0" replay "$2" -o "$1/out" --expect passed' "$REFAIL" "$T/disk" "$T/night"
    assert_output_has "cannot write the replay's log: No space left on device"
}

# sweep_own CALLS ARGUMENT...: fails each of these calls of refail in turn. The report is $output.
sweep_own() {
    refail record -o "$T/own" --ignore-pattern 'lane 7' -- "$REFAIL" "${@:2}" </dev/null >/dev/null
    run -0 --separate-stderr refail inject "$T/own" --calls "$1" -j 2 --timeout 5m --json
    assert_json '.complete and .counts.handled > 5'
}

@test "no failed call of the recorder's changes the test's result" {
    program quiet -static <<<'#include <sys/uio.h>
int main(void) { return writev(1, &(struct iovec){ "ERROR: lane 7\n", 14 }, 1) != 14; }'
    sweep_own write,rename,mkdir,pipe,fork record -o out ./quiet input
    assert_json 'all(.trials[]; .ending == "exit 0")'
}

@test "a failed read of the console loses none of it" {
    run -0 refail record -o "$T/outer" --inject 'read:error=EIO:when=1:path=pipe*' -- \
        "$REFAIL" record -o "$T/rec" echo whole </dev/null
    grep -rq EIO "$T/outer/logs"
    assert_equal "$output/$(cat "$T/rec/run.log")" whole/whole
}

@test "no failed call crashes pack, and none lets a file through unsearched" {
    cp -r "$PROJECT/tests/data/formats/record-1" "$T/sample"
    sweep_own write,rename,mkdir,pread pack "$T/sample" -o out.tar.zst
    assert_json 'all(.trials[]; .ending == "exit 0" or .ending == "exit 2")'
    assert_json '[.trials[] | select(.call == "pread") | .ending] | unique == ["exit 2"]'
}

# sweep_allocations ARGUMENT...: fails each of the first allocations, with which libarchive sets up.
sweep_allocations() {
    local number
    for number in {1..13}; do
        run -2 clean "LD_PRELOAD=$WORK/fail.so" "FAIL_AT=$number" "$REFAIL" "$@"
    done
    assert_no_leftovers "$*"
}

@test "no failed allocation crashes libarchive" {
    is_sanitized && skip "ASan has an allocator of its own"
    local sample=$PROJECT/tests/data/formats
    gcc -shared -fPIC -o fail.so "$PROJECT/tests/lib/fail-in-libarchive.c"
    echo text | gzip >log.gz
    sweep_allocations pack "$sample/record-1" -o out.tar.zst
    sweep_allocations show "$sample/pack-1.tar.zst"
    sweep_allocations findings log.gz
}
