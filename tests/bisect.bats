#!/usr/bin/env bats
# Bisection of real git histories. tests/unit/bisect_search.c has the statistics of the search.
# shellcheck disable=SC2016

load lib/common

BUILD='cc -o queue queue.c'

git() { clean git -c user.name=Test -c user.email=test@example.org "$@"; }

# commit STATE...: one commit of a C program for each STATE, tagged c0, c1, and so on. A STATE is
# ok, or has any of: bug, crash (an unrelated one, which comes first), broken (does not build).
commit() {
    local state number
    [[ -d .git || -d ../.git ]] || git init -q -b main
    for state; do
        number=$(git tag | wc -l)
        {
            echo '#include <assert.h>'
            printf '\n%.0s' $(seq 0 "$number")
            echo 'static void load(int size) { assert(size > 0); }'
            echo 'static void drain(int lost) { assert(lost == 0); }'
            echo 'int main(void) {'
            [[ $state != *crash* ]] || echo 'load(0);'
            [[ $state != *bug* ]] || echo 'drain(1);'
            [[ $state != *broken* ]] || echo 'not C'
            echo '}'
        } >queue.c
        git add queue.c
        git commit -qm "Change $number"
        git tag "c$number"
    done
}

record_failure() {
    clean sh -c "$BUILD"
    run ! refail record -o "$T/night" -- ./queue
}

bisect() { refail bisect "$T/night" --build "$BUILD" "$@"; }

# Prints only the result, as JSON.
bisect_json() { bisect --json "$@" 2>"$T/stderr"; }

assert_found() { assert_json ".verdict == \"found\" and .commit == \"$(git rev-parse "$1")\""; }

snapshot() { find . -printf '%p %s %T@ %m\n' | sort; }

@test "it finds the commit within log2(n) + 3 builds, although the failing line moves" {
    commit ok ok ok ok ok ok bug bug bug
    record_failure
    run -0 bisect_json --good c0
    assert_found c6
    assert_json '.confidence >= 0.95 and .builds <= 6 and .subject == "Change 6"'
    assert_equal "$(jq . "$T/night/bisect.json")" "$(jq . <<<"$output")"

    run -0 bisect --good c0
    assert_output_has "$(git rev-parse c6) brought the failure"
    run -0 refail show "$T/night"
    assert_output_has "$(git rev-parse --short=12 c6) Change 6"
}

@test "a dirty checkout stays untouched, .git included, also when GIT_DIR points at it" {
    commit ok ok bug bug
    record_failure
    echo 'work in progress' >>queue.c
    echo staged >notes && git add notes
    before=$(snapshot)
    run -0 clean GIT_DIR="$WORK/.git" GIT_WORK_TREE="$WORK" "$REFAIL" bisect "$T/night" --json \
        --good c0 --rate 100 --build "git tag -f built >/dev/null && $BUILD"
    assert_equal "$(snapshot)" "$before"
    assert_found c2
    assert_equal "$(ls -A "$T/tmp")" ''
}

@test "commits that do not build or that fail in another way are skipped" {
    commit ok ok crash broken crash crash ok bug bug+broken bug
    record_failure
    run -0 bisect_json --good c0 --rate 100
    assert_found c7
    assert_json 'any(.steps[]; .result == "skipped" and (.reason | test("another way.*size")))'
}

@test "--other-is-good lets the good end have a failure of its own" {
    commit crash crash bug
    record_failure
    run -3 bisect --good c0 --rate 100
    assert_output_has 'give --other-is-good'
    run -0 bisect_json --good c0 --rate 100 --other-is-good
    assert_found c2
}

@test "skipped commits that hide the answer give a range and no commit" {
    commit ok ok broken bug+crash bug bug
    record_failure
    run -3 bisect_json --good c0 --rate 100
    assert_json ".commit == null and .range == $(git rev-parse c2 c3 c4 | jq -Rs 'split("\n")[:3]')"
    run -3 bisect --good c0 --rate 100
    assert_output_has 'one of these 3 commits'
    assert_output_has 'does not build: queue.c'
}

@test "it finds a commit on a merged branch, and starts at the fork if --good is off the line" {
    commit ok ok
    git checkout -qb side c0
    commit ok bug bug
    git checkout -q main
    git merge -q -X theirs side -m Merge
    record_failure
    run -0 bisect_json --good c1 --rate 100
    assert_found c3
    run -0 bisect --good c1 --bad side --rate 100
    assert_output_has 'where the two forked'
    assert_output_has "$(git rev-parse c3) brought"
}

@test "a script needs no build, keeps its untracked input, and may fail only now and then" {
    git init -q
    for number in 0 1 2 3 4 5; do
        # Every third run fails, by a count that lies outside the workspace.
        script test.sh <<END
read -r word <input.txt || exit 9
count=\$(cat "/dev/shm/\$word" 2>/dev/null)x
echo "\$count" >"/dev/shm/\$word"
[ $number -lt 2 ] || [ \$((\${#count} % 3)) != 1 ] || { echo 'lost a packet'; exit 1; }
END
        git add test.sh && git commit -qm "Change $number" && git tag "c$number"
    done
    mktemp /dev/shm/refail-test.XXXXXX >"$T/counter"
    basename "$(<"$T/counter")" >input.txt
    run -1 refail record -o "$T/night" -- ./test.sh
    run -0 refail bisect "$T/night" --good c0 --allow-write "$(<"$T/counter")" --json
    assert_found c2
    assert_json '.rate.reproduced * 2 < .rate.replays'
}

teardown() { [[ ! -e $T/counter ]] || rm -f "$(<"$T/counter")"; }

@test "a commit that only adds a file is found, and a newer input that the command names is used" {
    git init -q
    script test.sh <<'END'
cat "$1" || exit 9
for plugin in plugins/*; do . "./$plugin"; done
END
    mkdir plugins
    for file in plugins/a plugins/b plugins/broken vector; do
        echo true >"$file"
        [[ $file != *broken ]] || echo 'echo lost a packet; exit 1' >"$file"
        git add . && git commit -qm "Add $file"
    done
    run -1 refail record -o "$T/night" -- ./test.sh vector
    run -0 refail bisect "$T/night" --good HEAD~3 --rate 100 --json
    assert_found HEAD~
}

@test "both ends are checked first" {
    commit broken ok bug bug ok
    git checkout -q c3
    record_failure
    run -1 bisect_json --good c2
    assert_json '.verdict == "good-fails" and .commit == null and .builds == 2'
    run -1 bisect --good c1 --bad c4 --tries 3
    assert_output_has 'did not show the failure in 3 replays'
    run -3 bisect --good c0 --rate 100
    assert_output_has "the good end, $(git rev-parse --short=12 c0), cannot be tested"
    assert_output_has '| queue.c'
}

@test "the build command comes from refail.json, and runs in that file's folder" {
    git init -q -b main && mkdir 'sub project' && cd 'sub project'
    commit ok ok bug
    jq -n --arg build "$BUILD" '{$build}' >refail.json
    record_failure
    run -0 refail bisect "$T/night" --good c0 --rate 100 --json
    assert_found c2
}

@test "the recorded program never stands in for one that was not built" {
    commit ok bug
    record_failure
    run -3 refail bisect "$T/night" --good c0 --tries 5
    assert_output_has 'the bad end'
    assert_output_has 'Give --build'
}

@test "Ctrl-C in a build leaves nothing behind, and the same command resumes" {
    commit ok ok ok bug bug
    record_failure
    script "$T/build" <<END
git describe --tags >>"$T/builds"
if [ \$(wc -l <"$T/builds") = 3 ]; then echo \$\$ >"$T/stalled"; exec sleep 600; fi
$BUILD
END
    before=$(snapshot)
    "${CLEAN_ENV[@]}" "$REFAIL" bisect "$T/night" --good c0 --rate 100 --build "$T/build" \
        >"$T/out" 2>&1 3>&- &
    wait_until test -s "$T/stalled"
    kill -INT $!
    status=0
    wait $! || status=$?
    assert_equal "$status" 3
    grep -q 'the same command resumes' "$T/out"
    assert_equal "$(snapshot)" "$before"
    assert_equal "$(ls -A "$T/tmp")" ''
    wait_until is_gone "$(<"$T/stalled")"

    run -0 refail bisect "$T/night" --good c0 --rate 100 --build "$T/build" --json
    assert_found c3
    assert_equal "$(xargs <"$T/builds")" 'c4 c0 c2 c2 c3'
}

@test "another build command, or --restart, starts afresh, but a wrong one loses nothing" {
    commit ok bug
    record_failure
    counted="echo >>$T/builds; $BUILD"
    for options in '' '' --restart; do
        refail bisect "$T/night" --good c0 --rate 100 --build "$counted" ${options:+"$options"}
    done
    assert_equal "$(wc -l <"$T/builds")" 4
    run -3 refail bisect "$T/night" --good c0 --build false
    assert_json '.verdict == "found"' "$T/night/bisect.json"
}

@test "a good end that fails leaves the earlier answer with the record" {
    commit ok bug bug
    record_failure
    bisect --good c0 --rate 100
    run -1 bisect --good c1 --rate 100
    output=$(<"$T/night/bisect.json")
    assert_found c1
}

@test "a file that a commit adds is not taken for one that the command names in part" {
    commit ok
    script config.sh <<<'[ ! -e config ] || { echo "ERROR: bad settings"; exit 1; }'
    git add config.sh && git commit -qm Test && git tag tested
    touch config && git add config && git commit -qm Settings
    run -1 refail record -o "$T/night" -- ./config.sh --config=none
    run -0 bisect_json --good tested --rate 100
    assert_found HEAD
}

@test "each build starts clean, unless it is --incremental, and may be given a time limit" {
    commit ok bug
    record_failure
    run -0 refail bisect "$T/night" --good c0 --rate 100 --build "! test -e queue && $BUILD"
    run -3 refail bisect "$T/night" --good c0 --rate 100 --build "! test -e queue && $BUILD" \
        --incremental
    run -3 refail bisect "$T/night" --good c0 --build 'sleep 600' --build-timeout 0.1
    assert_output_has 'ran past --build-timeout'
}

@test "a submodule is checked out at each commit's version" {
    mkdir "$T/library" && cd "$T/library"
    commit ok bug
    cd "$WORK"
    git init -q
    git -c protocol.file.allow=always submodule -q add "$T/library" library
    for version in c0 c0 c1 c1; do
        git -C library checkout -q "$version"
        git commit -qa --allow-empty -m "Use $version"
    done
    gcc -o queue library/queue.c
    run ! refail record -o "$T/night" -- ./queue
    run -0 bisect_json --good HEAD~3 --rate 100 --build 'cc -o queue library/queue.c'
    assert_found HEAD~1
}

@test "--repo and --map serve a test that was built and run outside the repository" {
    commit ok ok bug
    mkdir "$T/out" && cd "$T/out"
    gcc -o queue "$WORK/queue.c"
    run ! refail record -o "$T/night" -- ./queue
    run -2 refail bisect "$T/night" --good c0
    assert_output_has '--repo'
    run -0 refail bisect "$T/night" --repo "$WORK" --good c0 --rate 100 --json \
        --map "$T/out=out" --build 'mkdir out && cc -o out/queue queue.c'
    cd "$WORK"
    assert_found c2
}

@test "--map takes a folder that only make knew of, and still refuses one that nothing uses" {
    commit ok ok bug
    printf 'check:\n\t@cd ../.. && cd out && ./queue\n' >Makefile
    mkdir "$T/out" && gcc -o "$T/out/queue" queue.c
    run -2 refail record -o "$T/night" -- make -s check
    local build='mkdir out && cc -o out/queue queue.c'
    run -2 refail bisect "$T/night" --good c0 --rate 100 --map "$T/typo=out" --build "$build"
    assert_output_has "used nothing under $T/typo"
    rm -r "$T/out"
    run -0 bisect_json --good c0 --rate 100 --map "$T/out=out" --build "$build"
    assert_found c2
}

# The library's limit shrinks in the third commit. No commit has the test that shows it.
write_late_test() {
    local limit
    git init -q
    mkdir "$T/elsewhere" && ln -s "$T/elsewhere" tests
    for limit in 9 8 3 2; do
        echo "#define LIMIT $limit" >limit.h
        git add . && git commit -qm "Limit $limit" && git tag "limit$limit"
    done
    rm tests && mkdir tests
    printf 'tests/wide: tests/wide.c\n\tcc -o $@ $<\n' >Makefile
    program tests/wide <<<'#include <assert.h>
#include "../limit.h"
int main(void) { assert(LIMIT > 5); }'
    run ! refail record -o "$T/night" -- tests/wide
    BUILD='make'
}

@test "--hold lays today's test over each commit, without its stale program, and not through a link" {
    write_late_test
    run -3 bisect --good limit9 --rate 100
    assert_output_has '--hold PATH'
    cd tests
    run -0 bisect_json --good limit9 --rate 100 --hold . --hold Makefile
    assert_found limit3
    assert_json '.held == ["tests/wide.c", "Makefile"]'
    assert_equal "$(ls -A "$T/elsewhere")$(ls -A "$T/tmp")" ''

    sed -i 's/> 5/> 2/' wide.c
    run -2 bisect --good limit9 --hold missing.c
    assert_output_has 'cannot hold missing.c'
    run -1 bisect_json --good limit9 --bad limit3 --tries 1 --rate 100 --hold . --hold Makefile
    assert_json '.verdict == "bad-passes"'
}

@test "the record's files are held on request, or where today's are gone" {
    write_late_test
    echo 'not C' >tests/wide.c && rm Makefile
    run -0 bisect_json --good limit9 --rate 100 --hold-recorded tests --hold Makefile
    assert_found limit3
    run -2 bisect --good limit9 --hold ../outside
    assert_output_has 'name a file or a folder inside'
}

@test "a program may find its library by the path at which it was built" {
    commit ok bug
    local build='cc -shared -fPIC -o libqueue.so queue.c && cc -o queue -L. -lqueue "-Wl,-rpath,$PWD"'
    clean sh -c "$build"
    run ! refail record -o "$T/night" -- ./queue
    run -0 bisect_json --good c0 --rate 100 --build "$build"
    assert_found c1
}

@test "a pack is bisected in a clone elsewhere, with two jobs" {
    commit ok ok bug
    record_failure
    refail pack "$T/night" -o "$T/night.pack"
    git clone -q . "$T/clone"
    cd "$T/clone" && rm -rf "$WORK"
    run -0 refail bisect "$T/night.pack" --good c0 --build "$BUILD" -j 2 --json
    assert_found c2
    assert_json ".file | startswith(\"$T/home/.cache/refail/bisect/\")"

    found=$(git rev-parse c2)
    mv "$T/night.pack" "$T/moved.pack"
    run -0 refail show "$T/moved.pack" --json
    assert_json ".bisect.commit == \"$found\""
    run -0 refail triage "$T/night" --json
    assert_json ".groups[0].bisected_to == \"$found\""
    run -1 refail record -o "$T/other" -- false
    refail pack "$T/other" -o "$T/night.pack"
    run -0 refail show "$T/night.pack" --json
    assert_json '.bisect == null'
}

@test "a sanitizer's report is the same failure, though each build names other paths" {
    git init -q
    for size in 8 8 4 4; do
        blank_lines+=$'\n'
        cat >fill.c <<END
$blank_lines
#include <stdlib.h>
static void fill(char *to) { to[6] = 1; }
int main(void) { char *buffer = malloc($size); fill(buffer); free(buffer); }
END
        git add fill.c && git commit -q -m "Use $size bytes"
    done
    build="gcc -g -fsanitize=address -o fill \$PWD/fill.c"
    clean sh -c "$build"
    run ! refail record -o night -- ./fill
    run -0 refail bisect night --good HEAD~3 --rate 100 --build "$build" --via env --json
    assert_found HEAD~
}

@test "without namespaces it finds the same commit" {
    commit ok ok bug bug
    record_failure
    run -0 bisect_json --good c0 --rate 100 --no-namespace
    assert_found c2
}

@test "the range comes from the history, and the result lands there" {
    commit ok ok
    clean sh -c "$BUILD"
    refail record -o "$T/earlier" -- ./queue
    refail history add "$T/earlier" --db "$T/h.db"
    commit ok bug bug
    record_failure
    refail history add "$T/night" --db "$T/h.db"
    run -0 bisect_json --db "$T/h.db" --rate 100
    assert_found c3
    assert_json ".good == \"$(git rev-parse c1)\""
    run -0 refail history show "$T/night" --db "$T/h.db"
    assert_output_has "$(git rev-parse --short=12 c3) Change 3"
}

@test "a bisection reaches later nights, until the failure has gone and come back" {
    CLEAN_ENV+=("REFAIL_HISTORY=$T/h.db")
    night() {
        commit "$2"
        clean sh -c "$BUILD"
        run refail record --in "$T/$1" -- ./queue
        [[ -n ${3-} ]] || refail history add "$T/$1"
    }
    triaged() {
        run -0 refail triage "$T/$1"
        assert_output_has "history    $2"
        run -0 refail triage "$T/$1" --json
        assert_json ".groups[0].bisected_to == $3"
    }
    night n0 ok && night n1 bug && night n2 bug
    refail bisect "$T"/n1/queue* --build "$BUILD" --rate 100
    first=\"$(git rev-parse c1)\"
    triaged n2 known "$first"

    night n3 ok && night n4 ok && night n5 bug unadded
    triaged n2 'fixed since' "$first"
    triaged n5 returned null
    refail history add "$T/n5"
    run -0 refail history show 1 --json
    assert_json '.status == "returned" and .bisection == null'

    refail bisect "$T"/n1/queue* --build "$BUILD" --rate 100
    triaged n5 returned "\"$(git rev-parse c5)\""
    triaged n2 returned null
}

@test "wrong usage names the cause and the remedy" {
    commit ok bug
    record_failure
    refused() {
        run -2 bisect "${@:2}"
        assert_output_has "$1"
    }
    refused 'needs --good REV'
    refused "has no commit 'nowhere'" --good nowhere
    refused "has no commit '--all'" --good=--all
    refused 'is not older than' --good c1 --bad c0
    refused '--confidence takes a percentage' --good c0 --confidence 100
    refused '--rate takes a percentage' --good c0 --rate often
    refused '--map takes' --good c0 --map /build=../out
    echo '{' >"$T/night/bisect.json"
    refused '--restart' --good c0
    refail record -o "$T/pass" -- true
    run -2 refail bisect "$T/pass" --good c0
    assert_output_has 'did not fail'
}
