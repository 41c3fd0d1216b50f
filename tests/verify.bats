#!/usr/bin/env bats
# verify: completing, trimming and judging records while their workspace exists.
# shellcheck disable=SC2016

load lib/common

# role_of PATH: why $T/rec does not keep the file, or else its role; nothing if it is unknown.
role_of() {
    jq -r --arg path "$(realpath -sm "$1")" '.entries[] | select(.path == $path) | .reason // .role' \
        "$T/rec/manifest.json"
}

record_failure() { run -1 refail record -o "$T/rec" "$@"; }

assert_reproduced() {
    run -0 refail replay "$T/rec" --json
    assert_json '.verdict == "reproduced" and .faithful'
}

# reader PATH: builds ./t, which prints the first line of that file and fails. Only its machine code
# names the file.
reader() {
    program t -DFILE_NAME="\"$1\"" <<'END'
#include <stdio.h>
int main(void)
{
	char line[80] = "nothing\n";
	FILE *file = fopen(FILE_NAME, "r");

	printf("ERROR: read %s", file ? fgets(line, sizeof(line), file) : line);
	return 1;
}
END
}

@test "a file outside the workspace and a dotfile are added, and the record replays without them" {
    mkdir "$T/site" && echo image-seven >"$T/site/image"
    reader "$T/site/image"
    printf '[user]\nname = Night\n' >"$T/home/.gitconfig"
    record_failure sh -c 'git config user.name; ./t'
    assert_equal "$(role_of "$T/site/image")" ''
    run -0 refail verify "$T/rec" --json
    assert_json '.records[0] | .verdict == "stable" and .self_contained and .added_files >= 2'
    cd / && rm -r "$T/site" "$T/home/.gitconfig" "$T/project"
    assert_reproduced
    assert_equal "$(xargs <"$T/rec/replays/1/run.log")" 'Night ERROR: read image-seven'
}

@test "a file that has changed since the run is never kept as the run's" {
    mkdir "$T/site" && echo same >"$T/site/image"
    reader "$T/site/image"
    record_failure ./t
    printf 'same\ncanary\n' >"$T/site/image"
    run -1 refail verify "$T/rec" --json
    assert_json '.records[0] | (.self_contained | not) and (.lacks[0] | contains("site/image"))'
    run -1 grep -r canary "$T/rec/files"
}

@test "credentials that a replay reads stay out, and are named" {
    mkdir "$T/home/.ssh" && echo canary >"$T/home/.ssh/config"
    echo canary-0123456789 >"$T/home/.toolrc"
    run -1 clean API_TOKEN=canary-0123456789 "$REFAIL" record -o "$T/rec" \
        sh -c 'cd; cat .ssh/config .toolrc | wc -l; exit 1'
    for secret in API_TOKEN=canary-0123456789 OTHER=1; do
        run -1 clean "$secret" "$REFAIL" verify "$T/rec" -n 1 --json
        assert_json '.records[0].lacks | any(contains(".ssh/config")) and any(contains(".toolrc"))'
        run -1 grep -r canary "$T/rec"
    done
}

@test "a stable failure loses what it never read, but not its sources and coverage notes" {
    echo seven >input
    head -c 200000 /dev/zero >unread.bin
    echo 'int other;' >other.c
    reader input
    gcc -g --coverage -o t t.c -DFILE_NAME='"input"'
    record_failure ./t
    cp -a "$T/rec" "$T/whole"
    run -0 refail verify "$T/whole" -n 1 --keep-all --json
    assert_json '.records[0].dropped_files == 0'
    run -0 refail verify "$T/rec" -n 1 --json
    assert_json '.records[0].dropped_files == 2'
    for file in t t.c t.gcno input; do
        assert_equal "$file: $(role_of "$file")" "$file: input"
    done
    assert_equal "$(find "$T/rec/files" -type f | wc -l)" 4
    cd / && rm -r "$T/project"
    assert_reproduced
}

@test "a run that lists a folder sees the same names after its unread files were dropped" {
    mkdir cases && echo a >cases/a && echo b >cases/b
    record_failure sh -c 'ls cas*; exit 1'
    run -0 refail verify "$T/rec" -n 1
    cd / && rm -r "$T/project"
    assert_reproduced
    sed -i 's/^ls cas\*/cat cas*\/a/' "$T/rec/cmd.args"
    run -3 refail replay "$T/rec"
    assert_output_has 'cases/a'
}

@test "a tool's configuration in /etc is added, and comes back where the machine lacks it" {
    unshare -rm true || skip "needs a mount namespace"
    reader /etc/opt/tool.conf
    run -0 clean unshare -rm sh -c 'mount -t tmpfs none /etc/opt && echo site >/etc/opt/tool.conf &&
        sleep 0.02 && ! "$0" record -o "$1" ./t && "$0" verify "$1" -n 1' "$REFAIL" "$T/rec"
    assert_reproduced
}

@test "a flaky failure keeps all its files, also when a launcher runs the replays" {
    echo x >unread
    script t <<<'[ "$TURN_TOKEN" = turn-2 ] || { echo "ERROR: lane 7"; exit 1; }'
    # A replay takes a secret from its caller, which lets the launcher decide each result.
    script "$T/launcher" <<END
echo . >>"$T/turns"
TURN_TOKEN=turn-\$(wc -l <"$T/turns") exec "\$@"
END
    run -1 clean TURN_TOKEN=turn-0 "$REFAIL" record -o "$T/rec" ./t
    run -0 refail verify "$T/rec" --via "$T/launcher" --json
    assert_json '.records[0] | .verdict == "flaky" and .reproduced == 2 and .dropped_files == 0'
    assert_equal "$(role_of unread)" input
}

@test "lines that vary between runs become noise, and the failure's own words do not" {
    script t <<'END'
echo "worker $(tr -dc g-z </dev/urandom | head -c 12) is up"
echo 'lane 7 is stuck'; exit 1
END
    record_failure ./t
    run -1 refail replay "$T/rec"
    run -0 refail verify "$T/rec" --json
    assert_json '.records[0] | .verdict == "stable" and .noise_patterns == 1'
    assert_reproduced
    sed -i 's/lane 7/lane 8/' t
    run -1 refail replay "$T/rec" --current
}

@test "the causes take turns, passes are skipped, and a damaged record stops nothing" {
    local name
    for name in a1 a2 a3 z1 broken; do
        run -1 refail record -o "$T/runs/$name" sh -c "echo 'ERROR: lane ${name%[0-9]} is stuck'; exit 1"
    done
    refail record -o "$T/runs/fine" true
    echo '{' >"$T/runs/broken/run.json"
    run -3 refail verify "$T/runs" -n 1 -j 2 --json
    assert_json '[.records[] | .record | sub(".*/"; "")[:1]] == ["b", "a", "z", "a", "a"]'
    assert_json '[.records[1:][].verdict] | unique == ["stable"]'
    rm -r "$T/runs/broken" && refail pack "$T/runs" -o "$T/night.tar.zst"
    run -0 refail verify "$T/night.tar.zst" -n 1 --json
    assert_json '[.records[].unchanged_because] == [range(4) | "it is a pack"]'
    run refail show "$T/runs/z1"
    assert_output_has 'stable, self-contained'
    run refail triage "$T/runs" --json
    assert_json '[.groups[] | [.verified, .self_contained]] == [[3, 3], [1, 1]]'
    refail history add "$T/runs" --db "$T/db" || true
    run refail history show 1 --db "$T/db"
    assert_output_has 'stable, self-contained'
}

@test "a killed record is sealed first" {
    echo seven >input
    in_background "$REFAIL" record --in "$T/runs" -- sh -c 'cat inp*; echo "ERROR: stuck"; exec sleep 60'
    local recorder=$!
    wait_until grep -rqs stuck "$T/runs" --include run.log
    kill -9 "$recorder" $(pgrep -P "$recorder")
    wait "$recorder" || true
    run refail verify "$T/runs" --watch 0.001s --json
    assert_json '.state == "sealed" and .manifest.kept_files > 0' "$T"/runs/*/run.json
}

@test "--watch replays only the start of a long run, drops nothing, and says so" {
    echo x >unread
    script t <<<'sleep 0.3; exit 1'
    record_failure ./t
    run -3 refail verify "$T/rec" --watch 0.1s
    assert_output_has 'only the first'
    assert_equal "$(role_of unread)" input
}

@test "a root without records, and too many replays, are refused" {
    run -2 refail verify "$WORK"
    assert_output_has 'holds no record'
    run -2 refail verify "$WORK" -n 101
    assert_output_has 'refail stability'
}
