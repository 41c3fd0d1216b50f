#!/usr/bin/env bats
# Which files a failed run's record keeps.
# shellcheck disable=SC2016

load lib/common

# role_of PATH [RECORD]: why the file is not kept, or else its role; nothing if it is unknown.
role_of() {
    jq -r --arg path "$(realpath -sm "$1")" '.entries[] | select(.path == $path) | .reason // .role' \
        "${2:-$T/rec}/manifest.json"
}

# assert_role ROLE PATH...
assert_role() {
    local path
    for path in "${@:2}"; do
        assert_equal "$path: $(role_of "$path")" "$path: $1"
    done
}

# make_files PATH...: each holds its own name.
make_files() {
    local path
    for path; do
        mkdir -p "$(dirname "$path")" && echo "$path" >"$path"
    done
}

# sized SIZE PATH...: files of different contents.
sized() { make_files "${@:2}" && truncate -s "$1" "${@:2}"; }

record_failure() { rm -rf "$T/rec" && run -1 refail record -o "$T/rec" "$@"; }

git() { clean git -c user.name=Dev -c user.email=dev@example.org "$@"; }

@test "the whole repository is kept, with its build folders and dot folders" {
    mkdir ../.git
    local files=(../hdl/add.v ../build/default/sim.vvp ../src/.libs/libx.so ../.github/run.sh ../.config)
    make_files "${files[@]}" ../.git/config "$T/beside"
    touch ../src/.dirstamp
    record_failure false
    assert_role input "${files[@]}" ../src/.dirstamp
    assert_role '' ../.git/config "$T/beside"
}

@test "credentials in the workspace stay out, also behind a link or where HOME is the workspace" {
    for file in .env .ssh/id .aws/config deploy/.secrets/db .unknownrc .config/gh/hosts "$T/vault" .tool/login; do
        mkdir -p "$(dirname "$file")" && echo canary >"$file"
    done
    ln -s "$T/vault" .netrc
    run -1 clean HOME="$WORK" "$REFAIL" record -o "$T/rec" false
    run -1 grep -r canary "$T/rec"
}

@test "the source tree of an out-of-tree build is kept" {
    make_files "$T/source/tests/case.json" "$T/build/lib/data" "$T/build/tests/unused"
    cd "$T/build/tests"
    mkdir ../meson-info
    for marker in "CMakeCache.txt:CMAKE_HOME_DIRECTORY:INTERNAL=$T/source" "config.status:srcdir='../source'" \
        "meson-info/meson-info.json:{\"directories\": {\"source\": \"$T/source\"}}"; do
        printf '\n%s\n' "${marker#*:}" >"../${marker%%:*}"
        record_failure false
        assert_role input "$T/source/tests/case.json" ../lib/data
        rm "../${marker%%:*}"
    done
}

@test "a run in a scratch folder keeps the repository of the script that it names" {
    make_files "$T/chip/rtl/core.v" "$T/chip/.git/HEAD"
    script "$T/chip/bin/run" <<<'exit 1'
    record_failure sh "$T/chip/bin/run"
    assert_role input "$T/chip/rtl/core.v"
}

@test "a repository that is the home folder is not kept for a program that lies in it" {
    make_files "$T/home/.git/HEAD" "$T/home/letter"
    script "$T/home/bin/run" <<<'exit 1'
    record_failure "$T/home/bin/run"
    assert_role '' "$T/home/letter"
}

@test "a short budget goes to the nearest files, and to those that git has last" {
    sized 40K tracked ../near/image ../far/away/image ../edited
    git init -q .. && git add tracked ../edited && git commit -qm one
    echo x >>../edited
    record_failure --budget 100K false
    assert_role input ../edited ../near/image
    assert_role 'over the budget' tracked ../far/away/image
}

@test "a folder of large binaries leaves room for libraries and small files" {
    mkdir ../.git
    sized 256K test{1,2,3,4}
    sized 100K ../src/.libs/libx.so.1
    make_files ../fixtures/deep/case
    record_failure --budget 1M false
    assert_role input ../src/.libs/libx.so.1 ../fixtures/deep/case
    assert_role 'over the budget' test4
}

@test "the program behind a libtool wrapper is kept whatever its size" {
    script check <<<'exit 1'
    sized 10K .libs/check .libs/other
    record_failure --budget 1K ./check
    assert_role input .libs/check
    assert_role 'over the budget' .libs/other
}

@test "a long run's processes show their programs, arguments and open files" {
    make_files "$T/shared/argument" "$T/shared/opened" "$T/shared/unused" "$T/shared/log"
    cp /bin/sh "$T/shared/simulator"
    script t <<'END'
top=../../shared
$top/simulator -c 'sleep 2.5; exit 1' $top/argument 5<$top/opened 6>>$top/log
END
    record_failure ./t
    assert_role input "$T"/shared/{simulator,argument,opened}
    assert_role '' "$T"/shared/{unused,log}
}

@test "what Meson compiles from a parent folder's source is no dotfile" {
    make_files t.p/.._{ini,tokenizer}.c.gcno t.p/.ini t.p/.token
    record_failure false
    assert_role input t.p/.._{ini,tokenizer}.c.gcno
    assert_role 'a dotfile' t.p/.ini
    run -1 grep -rx t.p/.token "$T/rec"
}

@test "of the home folder's dotfiles only the identity is noted" {
    make_files "$T/home/.gitconfig" "$T/home/.config/git/config" "$T/home/letter"
    record_failure false
    assert_role 'outside the workspace' "$T/home/.gitconfig" "$T/home/.config/git/config"
    assert_role '' "$T/home/letter"
    assert_json "any(.entries[]; .path == \"$T/home\" and .listed != true)" "$T/rec/manifest.json"
}

@test "the names in the temporary folder are noted, and none of their contents" {
    echo canary >"$T/tmp/server.lock"
    mkfifo "$T/tmp/pipe"
    record_failure sh -c 'echo >"$TMPDIR/own"; exit 1'
    assert_role 'outside the workspace' "$T/tmp/server.lock"
    assert_json "any(.entries[]; .path == \"$T/tmp/pipe\" and .fifo)" "$T/rec/manifest.json"
    assert_role '' "$T/tmp/own"
    run -1 grep -r canary "$T/rec"
}

@test "--input keeps a system file, a hidden folder and an excluded file" {
    make_files .ssh/known_hosts big.fst
    record_failure --input /etc/passwd --input .ssh --input big.fst --exclude '*.fst' false
    assert_role input /etc/passwd .ssh/known_hosts big.fst
}

@test "--exclude takes names and paths, and holds for named and traced files and for a pack" {
    mkdir ../.git
    local excluded=(a.fst ../deep/b.fst ../logs/c ../data/d.bin named.fst)
    for file in "${excluded[@]}"; do
        mkdir -p "$(dirname "$file")" && echo canary >"$file"
    done
    make_files ../data/e.txt
    for tracing in '' --trace; do
        record_failure $tracing --exclude '*.fst' --exclude logs/ --exclude 'data/*.bin' \
            sh -c 'cat ../logs/c >/dev/null; echo >>a.fst; exit 1' named.fst
        assert_role input ../data/e.txt
        refail pack "$T/rec" -o "$T/pack$tracing.tar.zst"
        run -1 grep -r canary "$T/rec"
        tar -xOf "$T/pack$tracing.tar.zst" >"$T/unpacked"
        run -1 grep -q canary "$T/unpacked"
    done
}

@test "refail.json adds to what is kept and to what is excluded" {
    mkdir ../.git
    sized 10K "$T/site/a.img" "$T/site/b.txt" ../waves/c ../d.vcd
    echo '{"keep": ["../site/*.img"], "exclude": ["./waves/*", "*.vcd"]}' >../refail.json
    record_failure --budget 1K false
    assert_role input "$T/site/a.img"
    assert_role excluded ../waves/c ../d.vcd
    assert_role '' "$T/site/b.txt"
}

@test "--config names the rules, and the record remembers them" {
    echo '{"patterns": [{"match": "^lane is stuck"}]}' >"$T/rules.json"
    echo '{}' >refail.json
    refail record -o "$T/rec" --config "$T/rules.json" echo lane is stuck
    rm "$T/rules.json"
    run refail show "$T/rec"
    assert_output_has 'failed: '
    echo '{"kep": []}' >"$T/rules.json"
    run -125 refail record -o "$T/bad" --config "$T/rules.json" true
    assert_output_has 'unknown key "kep"'
}

@test "--workspace says where the project is, above the directory or beside it" {
    make_files ../rtl/a.v "$T/ip/b.v" "$T/.git/HEAD" "$T/other"
    record_failure --workspace .. --workspace "$T/ip" false
    assert_json ".workspace == \"$T/project\"" "$T/rec/run.json"
    assert_role input ../rtl/a.v "$T/ip/b.v"
    assert_role '' "$T/other"
    run -125 refail record --workspace nowhere true
    assert_output_has 'nowhere is none'
}

@test "a --log glob reads the logs that the run wrote, and no older ones" {
    mkdir 'dir[1]' && cd 'dir[1]'
    echo 'ERROR: last week' | tee old.log >appended.log
    refail record -o "$T/rec" --log '*.log' sh -c 'echo fine >>appended.log; echo ERROR: lane 7 >new.log'
    assert_equal "$(cat "$T"/rec/logs/* | xargs)" 'fine ERROR: lane 7'
    run -1 refail record -o "$T/stopped" --log 'run/*.log' --stop-pattern panic --fail-pattern panic \
        sh -c 'mkdir run; echo panic >run/guest.log; sleep 60'
    run -0 refail record -o "$T/none" --log '*.txt' true
    assert_output_has 'wrote no log that matches'
}

@test "show and triage name a needed file that was left out" {
    sized 70M image.bin
    record_failure sh -c 'exit 1' image.bin
    for command in show triage; do
        run refail "$command" "$T/rec"
        [[ $output =~ left\ out\ +"$WORK/image.bin (70".*"over the budget)" ]] || fail "$output"
    done
    run refail triage "$T/rec" --json
    assert_json '.groups[0].left_out | length == 1'
    record_failure --exclude '*.bin' sh -c 'exit 1' image.bin
    run refail triage "$T/rec"
    assert_output_has 'MiB, excluded)'
}

@test "uncommitted changes and a shallow clone are noted" {
    make_files a b
    git init -q . && git add . && git commit -qm one && git commit -q --allow-empty -m two
    git clone -q --depth 1 "file://$WORK" "$T/clone"
    record_failure false
    assert_json '.commit and (has("shallow") or has("uncommitted") | not)' "$T/rec/run.json"
    cd "$T/clone" && echo edited >b
    record_failure false
    run refail show "$T/rec"
    assert_output_has 'in a shallow clone, with uncommitted changes to b'
}

@test "a replay that reads another clone names the repository once, and says that it was shallow" {
    git init -q "$T/origin" && cd "$T/origin"
    git commit -q --allow-empty -m one && git tag v1 && git commit -q --allow-empty -m two
    git clone -q --depth 1 "file://$T/origin" "$T/clone" && cd "$T/clone"
    record_failure sh -c 'git describe --tags || exit 1'
    cd "$T" && rm -rf clone && git clone -q origin clone
    run -3 refail replay "$T/rec" --json
    assert_json '[.drift[] | select(.severity == "blocking") | [.name, .recorded]] ==
        [["'"$T"'/clone/.git", "a shallow clone, not kept"]]'
}

@test "a stale pipe that has gone is made anew, and a stale lock in the temporary folder is named" {
    mkfifo pipe
    record_failure sh -c 'mkfifo $(echo epip | rev)'
    rm pipe
    run -0 refail replay "$T/rec"
    touch "$T/tmp/lock"
    record_failure bash -c 'cd "$TMPDIR" && ln -s me lock'
    rm "$T/tmp/lock"
    run -3 refail replay "$T/rec"
    assert_output_has 'tmp/lock could not be restored'
}

@test "other records stay out, unless an argument names their folder" {
    refail record -o named/one true
    refail record -o unnamed/one true
    record_failure sh -c 'exit 1' named
    assert_role input named/one/cmd.args
    assert_role '' unnamed/one/cmd.args
}

@test "a workspace under /usr is no part of the system" {
    unshare -rm mount -t tmpfs none /usr/share || skip "needs a mount namespace"
    run -0 clean unshare -rm sh -c 'mount -t tmpfs none /usr/share && mkdir /usr/share/app && cd /usr/share/app &&
        echo bad >input && sleep 0.02 && ! "$0" record -o "$1" sh -c "grep good inp*" &&
        echo good >input && "$0" replay "$1"' "$REFAIL" "$T/rec"
}
