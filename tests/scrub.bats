#!/usr/bin/env bats
# Taking a leak out of stored records. Nothing gives VENDOR away, so `record` lets it through.
# shellcheck disable=SC2016

load lib/common

LEAK='correct-horse-battery'

with_leak() { clean "VENDOR=$LEAK" "$REFAIL" "$@"; }

setup() {
    common_setup
    script t <<'END'
read -r line
echo "$line, as $1" | tee sim.log
echo "ERROR: refused $VENDOR"
exit 1
END
    echo "key = $LEAK" >vendor.conf
    echo harmless >signing.pem
    echo "sent $LEAK" | with_leak record -o "$T/runs/bad" --log sim.log --label "who=$LEAK" ./t "$LEAK" >/dev/null || true
    refail record -o "$T/runs/clean" true
}

assert_no_leak() { run -1 grep -ral "$LEAK" "$@"; }

@test "a leak leaves the record, its replays and its reports, and the record still replays" {
    refail replay "$T/runs/bad" >/dev/null
    refail stability "$T/runs/bad" -n 1 >/dev/null
    run -0 refail scrub "$T/runs" --secret VENDOR --json
    assert_json '(.scrubbed | length) == 1 and .clean == 1'
    assert_no_leak "$T/runs"
    assert_equal "$(<vendor.conf)" "key = $LEAK"

    run -0 refail show "$T/runs/bad" --json
    assert_json '.title == "ERROR: refused <secret:VENDOR>" and .warnings == []'
    run -0 refail show "$T/runs/bad/replays/1"
    run -0 with_leak replay "$T/runs/bad" --json --accept-drift stdin -o "$T/out"
    assert_json '.verdict == "reproduced" and all(.drift[]; .replayed != "edited")'
    run -0 refail scrub "$T/runs" --secret VENDOR --json
    assert_json '.scrubbed == []'
}

@test "a value that no record has in a variable comes from the caller" {
    echo "$LEAK" >"$T/elsewhere"
    refail record -o "$T/printed" sh -c 'cat "$0"; exit 1' "$T/elsewhere" || true
    run -2 refail scrub "$T/printed" --secret VENDOR
    assert_output_has 'set it to the secret in your environment'
    run -2 refail scrub "$T/printed" --secret "VENDOR=$LEAK"
    assert_output_lacks "$LEAK"
    run -0 with_leak scrub "$T/printed" --secret VENDOR
    assert_no_leak "$T/printed"
}

@test "--exclude drops kept files, and --dry-run only lists them" {
    cp -a "$T/runs" "$T/before"
    run -0 refail scrub "$T/runs/bad" --exclude '*.pem' --dry-run
    assert_output_has "$WORK/signing.pem"
    diff -r "$T/before" "$T/runs"
    run -0 refail scrub "$T/runs/bad" --exclude '*.pem'
    run -1 grep -r harmless "$T/runs"
    run -0 refail replay "$T/runs/bad"
}

@test "a pack is written anew" {
    refail pack "$T/runs" -o "$T/night.tar.zst"
    run -0 refail scrub "$T/night.tar.zst" --secret VENDOR
    zstd -qd "$T/night.tar.zst" -o "$T/night.tar"
    assert_no_leak "$T/night.tar"
    run -0 refail show "$T/night.tar.zst/bad"
    assert_equal "$(ls -A "$T/tmp")" ''
}

@test "a damaged record is reported, and the others are scrubbed" {
    echo '{' >"$T/runs/clean/run.json"
    run -2 refail scrub "$T/runs" --secret VENDOR
    assert_output_has "cannot scrub $T/runs/clean"
    assert_no_leak "$T/runs"
}
