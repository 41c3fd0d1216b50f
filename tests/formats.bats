#!/usr/bin/env bats
# The samples of released formats still open and replay. history.bats opens the history's.

load lib/common

SAMPLES=("$PROJECT"/tests/data/formats/{record-1,pack-1.tar.zst})

@test "a record and a pack of format 1 open whole" {
    local sample
    for sample in "${SAMPLES[@]}"; do
        run -0 refail show "$sample" --json
        assert_json '.name == "lanes" and .labels == {config: "asan"} and .cwd == "/ci/job-7"'
        assert_json '.argv == ["./lanes", "lanes.txt", "two\nlines\\"] and .outcome.status == 1'
        run -0 refail show "$sample" --all
        assert_output_has LANE=7
        assert_output_has /ci/job-7/lanes.txt
        run -0 refail findings "$sample" --json
        assert_json '[.findings[].title] == ["ERROR: lane 7 is stuck"]'
    done
    run -0 refail diff --strict "${SAMPLES[@]}"
    run -0 refail triage "${SAMPLES[0]}" --json
    assert_json '[.groups[].title] == ["ERROR: lane 7 is stuck"] and .damaged == []'
}

@test "a pack of several records opens whole" {
    local pack=$PROJECT/tests/data/formats/pack-1-several.tar.zst name
    run -0 refail triage "$pack" --json
    assert_json '[.groups[].title] == ["ERROR: lane 7 is stuck"] and .damaged == []'
    for name in first second; do
        run -0 refail diff --strict "${SAMPLES[0]}" "$pack/$name"
        [[ $(uname -m) != x86_64 ]] || run -0 refail replay "$pack/$name" -o "$name"
    done
}

@test "the record and its pack replay as reproduced, with their arguments, environment, files and input" {
    [[ $(uname -m) == x86_64 ]] || skip "the sample's program is for x86-64"
    local sample option
    for sample in "${SAMPLES[@]}"; do
        for option in '' --no-namespace; do
            run -0 refail replay "$sample" -o out --json $option
            assert_json '.verdict == "reproduced" and all(.drift[]; .severity != "requested")'
            cmp out/run.log "${SAMPLES[0]}/run.log"
        done
    done
}
