#!/usr/bin/env bats
# replay with added arguments, after a build, and of a whole regression.
# shellcheck disable=SC2016

load lib/common

# A design with a bug in each of three lanes. The image is built from it, and the bench reads that.
make_night() {
    printf 'lane %s broken\n' north south west >design.v
    echo 'image: design.v ; cp $< $@' >Makefile
    script bench <<'END'
[ "$2" != +vcd ] || { mkdir -p waves && seq 100 >"waves/$1.vcd"; }
state=$(sed -n "s/^lane $1 //p" image)
[ -z "$state" ] || { echo "ERROR: lane $1 is $state"; exit 1; }
END
    clean make -s
    local lane
    for lane in north north north south south west east; do
        refail record --in "$T/runs" --name "$lane" ./bench "$lane" >/dev/null || true
    done
}

verdicts() { jq -r '[.causes[].verdict] | join(" ")' <<<"$output"; }

@test "arguments after -- are added, and the files that the rerun wrote are named" {
    make_night
    run -0 refail replay "$T/runs/west" -o "$T/out" -- +vcd
    assert_output_has "$T/out/work/waves/west.vcd (292 B)"
    [[ ! -e waves ]]
    run -0 --separate-stderr clean REFAIL_DIR="$T/runs" "$REFAIL" replay --json -- +vcd --json
    assert_json '[.outputs[].path | sub(".*/"; "")] == ["west.vcd"]'
    assert_json 'any(.drift[]; .severity == "requested" and .replayed == "./bench west +vcd --json")'
    run -0 refail replay --json -- "$T/out"
    assert_json '.outputs == []'
}

@test "a regression is replayed once for each cause, also from a pack and behind a launcher" {
    make_night
    run -0 refail replay "$T/runs" -j 2 --via env -o "$T/waves" --json -- +vcd
    assert_json '[.causes[] | [.id, .runs, .title, .outputs[0].path]] == [
        ["A", 3, "ERROR: lane north is broken", "'"$T"'/waves/A/work/waves/north.vcd"],
        ["B", 2, "ERROR: lane south is broken", "'"$T"'/waves/B/work/waves/south.vcd"],
        ["C", 1, "ERROR: lane west is broken", "'"$T"'/waves/C/work/waves/west.vcd"]]'
    refail pack "$T/runs" -o "$T/night.tar.zst"
    run -0 refail replay "$T/night.tar.zst"
    assert_output_has '3 causes: 3 reproduced'
    run -2 refail replay "$T/runs" --gdb
    assert_output_has 'take one record'
}

@test "after one build, each cause is fixed, still failing or changed" {
    make_night
    sed -i '/lane north/d; s/lane west broken/lane west stuck/' design.v
    run -1 refail replay "$T/runs" --current --build "make && echo . >>'$T/builds'"
    assert_output_has '3 causes: 1 still failing, 1 fixed, 1 changed'
    assert_output_has 'A  fixed: ERROR: lane north is broken (3 runs)'
    assert_output_has 'ERROR: lane west is stuck'
    assert_equal "$(wc -l <"$T/builds")" 1
    : >design.v
    run -0 --separate-stderr refail replay "$T/runs" --build make --expect passed --json
    assert_equal "$(verdicts)" 'passed passed passed'
}

@test "benches that end in the same lone verdict are told apart by the complaint before it" {
    for name in lhu mulhsu; do
        refail record --in "$T/runs" sh -c "echo $name..ERROR; seq -f x%g 20; echo ERROR!; exit 1" || true
    done
    refail record --in "$T/runs" sh -c 'echo halted; echo "*** FAILED ***"; echo bye; exit 1' || true
    run -0 refail replay "$T/runs" --json
    assert_json '[.causes[].title] | sort ==
        ["exit 1: *** FAILED ***", "exit 1: lhu..ERROR", "exit 1: mulhsu..ERROR"]'
}

@test "today's test that outlasts a guessed time limit is inconclusive, and not changed" {
    script t <<<'exit 1'
    run -1 refail record -o "$T/rec" ./t
    # The guess is ten times the duration and a minute, which this makes a tenth of a second.
    jq '.duration = -5.99' "$T/rec/run.json" >edited && mv edited "$T/rec/run.json"
    script t <<<'exec sleep 60'
    run -3 refail replay "$T/rec" --current
    assert_output_has '--timeout 0 lifts it'
    run -1 refail replay "$T/rec" --current --timeout 0.1
}

@test "a build that fails stops the replay" {
    make_night
    run -2 refail replay "$T/runs" --build 'echo no such module; exit 4'
    assert_output_has 'no such module'
    assert_output_has 'the build failed (exit 4)'
    assert_equal "$(find "$T/runs" -name replays)" ''
}

@test "a stale build gets a hint, and refail.json can hold the command that mends it" {
    make_night
    run -0 refail replay "$T/runs" --current --json
    assert_json 'all(.causes[]; .stale_build == null)'
    sed -i '/lane north/d' design.v
    touch -d '1 minute' design.v
    echo '{"build": "make"}' >refail.json
    for operand in "$T/runs" "$T/runs/north"; do
        run -0 refail replay "$operand" --current --no-build
        assert_output_has 'design.v is newer than image, so the build may be stale'
    done
    cd /
    run -0 refail replay "$T/runs/north"
    assert_output_lacks building
    run -1 --separate-stderr refail replay "$T/runs" --current --json
    assert_equal "$(verdicts)" 'passed reproduced reproduced'
    assert_json 'all(.causes[]; .stale_build == null)'
}

@test "the build command in a record's own copy of refail.json never runs" {
    echo "{\"build\": \"touch '$T/built'\"}" >refail.json
    run -1 refail record -o "$T/rec" false
    rm refail.json
    run -0 refail replay "$T/rec" --current
    [[ ! -e $T/built ]]
    echo '{"build": ["make"]}' >refail.json
    run -2 refail replay "$T/rec" --current
    assert_output_has '"build" takes text'
}
