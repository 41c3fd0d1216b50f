#!/usr/bin/env bats
# The history of a regression. tests/unit/history_trend.c has the rules on single timelines.
# shellcheck disable=SC2016

load lib/common

setup() {
    common_setup
    script sim <<'END'
[ -z "$CHECK" ] && exit
echo "sim: $CHECK.c:${LINE:-7}: $CHECK: Assertion \`ok' failed." >&2
exit 134
END
}

# result ROOT TEST CHECK [OPTION...]: records a test that fails in CHECK, or passes if that is empty.
result() {
    clean CHECK="$3" LINE="$RANDOM" "$REFAIL" record --in "$1" --name "$2" --keep never "${@:4}" \
        -- ./sim 2>/dev/null || true
}

# night DAY CHECK [COMMIT]: adds a night in which the test "alu" has that result.
night() {
    result "night$1" alu "$2"
    refail history add "night$1" --date "2026-03-$1" --commit "${3:-r$1}" >/dev/null
}

entry() { refail history show "${1:-1}" --json; }

dump() { sqlite3 refail-history.db .dump; }

# report FILE CASE...: writes JUnit XML.
report() { printf '<testsuites><testsuite>%s</testsuite></testsuites>' "${*:2}" >"$1"; }

@test "thirty nights: a regression, a flaky test, one configuration, and a fix that comes undone" {
    for day in $(seq 30); do
        for cc in gcc clang; do
            regression='' flaky='' specific='' undone='' mended='' fresh=''
            ((day < 12)) || regression=carry
            [[ ' 3gcc 7clang 8gcc 15clang 19gcc 26clang ' != *" $day$cc "* ]] || flaky=race
            [[ $cc != clang ]] || ((day < 18)) || specific=align
            ((day < 5 || (day >= 10 && day < 24))) || undone=evict
            ((day < 20 || day >= 23)) || mended=stall
            ((day < 30)) || fresh=parity
            for test in "add:$regression" "sub:$regression" "dma:$flaky" "simd:$specific" \
                "cache:$undone" "pipe:$mended" "ecc:$fresh"; do
                result "night$day" "${test%:*}" "${test#*:}" --label "cc=$cc" --label "seed=$RANDOM"
            done
        done
        refail history add "night$day" --commit "r$day" --date "$(printf '2026-03-%02d' "$day")"
        ((day != 9)) || refail history set cache --claimed dev1 --fixed r10
        ((day != 12)) || assert_json .fix_confirmed <(entry cache)
    done
    run -0 refail history list --json
    assert_json '.nights == 30'
    assert_equal "$(jq -r '.entries[] | [(.tests | join("+")), .status, .pattern, .only_with[],
        .last_good.commit // "-", .first_bad.commit, .state] | join(" ")' <<<"$output")" \
        'ecc new regression r29 r30 detected
cache returned regression r23 r24 reopened
dma known unstable - r3 detected
add+sub known regression r11 r12 detected
simd known configuration cc=clang r17 r18 detected
pipe fixed regression r19 r20 detected'

    run -0 refail history list
    assert_output_has '30 nights, to 2026-03-30 at r30: 1 new, 1 returned, 3 known, 1 fixed'
    assert_output_has '[....XXXXX..............XXXXXXX] regression, in r23..r24'
    assert_output_has 'only with cc=clang'
}

@test "adding a night twice, or a copy of it, changes nothing" {
    result night alu carry
    result night fpu ''
    report night.xml '<testcase name="bus"><failure message="no grant"/></testcase>'
    refail history add night night.xml --commit r1
    before=$(dump)
    cp -r night copy && cp night.xml copy.xml
    run -0 refail history add night copy night.xml copy.xml --commit r1 --json
    assert_json '.added == 0 and .present == 6'
    assert_equal "$(dump)" "$before"
}

@test "a folder that grows from night to night gives each night once, at its recorded commit" {
    git() { clean git -c user.name=Test -c user.email=test@example.org "$@"; }
    git init -q
    for check in '' carry; do
        git commit -q --allow-empty -m "Night"
        result "$T/runs" alu "$check"
        run -0 refail history add "$T/runs" --json
        assert_json '.added == 1 and .new_nights == 1'
    done
    run -0 entry
    assert_json "[.last_good.commit, .first_bad.commit] ==
        [\"$(git rev-parse HEAD~)\", \"$(git rev-parse HEAD)\"]"

    # A night that lacks the fix does not reopen it; one that has it does.
    git commit -q --allow-empty -m 'Other work'
    git commit -q --allow-empty -m Fix
    refail history set 1 --fixed HEAD
    result "$T/runs" alu carry
    refail history add "$T/runs" --commit HEAD~
    assert_json ".state == \"fixed\" and .fix_commit == \"$(git rev-parse HEAD)\"" <(entry)
    result "$T/runs" alu carry
    refail history add "$T/runs"
    assert_json '.state == "reopened"' <(entry)
}

@test "both results on one commit make a test unstable" {
    night 01 '' r1
    night 02 carry r1
    assert_json '.pattern == "unstable" and .last_good == null' <(entry)
}

@test "one program's standing arguments are tests of their own, but fresh seeds are not" {
    for day in 1 2 3; do
        broken=''
        ((day < 2)) || broken=yes
        for case in narrow wide-bus; do
            run clean CHECK="${broken:+carry}" "$REFAIL" record --in runs -- \
                sh -c "case $case in narrow) exec ./sim ;; esac" standing
            run clean CHECK="${broken:+race}" "$REFAIL" record --in runs --name random -- \
                sh -c "case $case in narrow) exec ./sim ;; esac" "seed$day"
        done
        refail history add runs --commit "r$day"
    done
    assert_json '.pattern == "regression" and .last_good.commit == "r1"' <(entry sh)
    assert_json '.pattern == "unstable"' <(entry random)
}

@test "failures that say next to nothing are kept apart by test" {
    for test in alu fpu; do
        run -1 refail record --in night --name "$test" -- false
        run -1 refail record --in night --name "wordy-$test" -- sh -c 'echo lost the bus grant; false'
    done
    report night.xml '<testcase name="'{bus,dma}'"><failure message="Failed"/></testcase>'
    run -0 refail history add night night.xml --json
    assert_json '[.entries[].tests | join("+")] | sort ==
        ["alu", "bus", "dma", "fpu", "wordy-alu+wordy-fpu"]'
    assert_json '.tests == ["fpu"]' <(entry night/fpu*)
}

@test "the life cycle: reported, claimed, patched, fixed, confirmed and reopened" {
    night 01 carry
    run -0 refail history show alu
    assert_output_has 'detected, unclaimed'
    for step in reported=https://example.org/7 claimed=dev1 patch=https://example.org/8 fixed=r03; do
        run -0 refail history set 1 "--$step" --json
        assert_json ".state == \"${step%%=*}\""
    done
    night 02 carry r01
    assert_json '.state == "fixed" and .fix_confirmed == false' <(entry)
    night 03 ''
    run -0 refail history show night01/*/
    assert_output_has 'fixed by r03, confirmed, claimed by dev1'
    assert_output_has 'https://example.org/8'
    assert_output_has 'passes since 2026-03-03 at r03'
    night 04 carry
    run -0 entry
    assert_json '.status == "returned" and .state == "reopened" and .owner == "dev1"'
    assert_json '[.events[].what] == ["detected", "reported", "claimed", "patch", "fixed", "reopened"]'
}

@test "closed entries leave the list, and duplicates form no cycle" {
    for check in carry race align; do result night "$check" "$check"; done
    refail history add night
    refail history set race --duplicate carry
    refail history set align --not-a-bug --note "it's the test"
    run -0 refail history list --json
    assert_json '.hidden == 2 and [.entries[].tests[]] == ["carry"]'
    run -0 refail history list --all
    assert_output_has 'duplicate of #1'
    run -2 refail history set carry --duplicate race
    assert_output_has 'duplicate of itself'
    refail history set align --reopen
    assert_json '.hidden == 1' <(refail history list --json)
}

@test "skips, infrastructure failures and damaged records are counted and left out" {
    result night alu carry --infra-pattern carry
    run -77 refail record --in night -- sh -c 'exit 77'
    result night fpu ''
    cp -r night/fpu* night/torn && echo '{' >night/torn/run.json
    run -0 --separate-stderr refail history add night --json
    assert_json '[.added, .skipped, .infrastructure, (.damaged | length)] == [1, 1, 1, 1]'
}

@test "a JUnit failure joins the entry of a record with the same cause" {
    night 01 carry
    report two.xml '<testcase classname="Alu" name="wide"><failure message="Aborted"/>' \
        "<system-err>sim: carry.c:9: carry: Assertion \`ok' failed.</system-err></testcase>" \
        '<testcase name="off" status="notrun"/><testcase name="later"><skipped/></testcase>' \
        '<testcase name="retried"><flakyFailure message="no grant"/></testcase>' \
        '<testcase name="fine"/>'
    run -0 refail history add two.xml --date 2026-03-02 --commit r2 --json
    assert_json '.added == 4 and .failed == 2 and .skipped == 2'
    assert_json '.tests == ["Alu.wide", "alu"] and .status == "known"' <(entry)
    assert_json '.pattern == "unstable"' <(entry retried)
}

@test "unrelated failures that a framework words alike are separate entries, also under new rules" {
    failed() {
        printf '<testcase name="%s"><failure message="assert %s">E  assert %s&#10;&#10;' "$1" "$2" "$2"
        printf 'test_alu.py:%s: AssertionError in the test</failure></testcase>' "$3"
    }
    report one.xml "$(failed add '1 == 2' 5)" "$(failed sub '3 == 4' 9)"
    refail history add one.xml --commit r1
    older_rules
    report two.xml "$(failed add '1 == 7' 6)" "$(failed mul '3 == 4' 12)"
    refail history add two.xml --commit r2
    assert_json '[.entries[] | [.tests[], .title, .failed]] | sort == [["add", "assert 1 == 2", 2],
        ["mul", "assert 3 == 4", 1], ["sub", "assert 3 == 4", 1]]' <(refail history list --json)
}

@test "CTest's own report is read, and a test's last words name its failure" {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(x NONE)' 'enable_testing()' \
        'add_test(ok true)' 'add_test(crc sh -c "echo checksum is wrong; false")' >CMakeLists.txt
    clean cmake .
    run ! clean ctest --output-junit ctest.xml
    # Some versions give no message, and others this one.
    sed -i 's/<failure message=""/<failure message="Failed"/' ctest.xml
    run -0 refail history add ctest.xml --json
    assert_json '.added == 2 and [.entries[] | .tests[], .title] == ["crc", "exit 1: checksum is wrong"]'
}

@test "equal JUnit files of different commits are different nights, also with a BOM and CRLF" {
    printf '\xef\xbb\xbf<?xml version="1.0"?>\r\n<testsuite timestamp="2026-03-01T23:30:00-02:00">
        <testcase name="bus"><error>no grant\r\n</error></testcase></testsuite>' >night.xml
    refail history add night.xml --commit r1
    refail history add night.xml --commit r2
    assert_json '[.nights[] | .date, .commit] == ["2026-03-02", "r1", "2026-03-02", "r2"]' <(entry)
}

@test "a report that is cut short, or is not JUnit, adds nothing" {
    night 01 carry
    before=$(dump)
    result more alu ''
    echo '<testsuite><testcase name="a"/><testcase' >cut.xml
    echo '<html/>' >page.xml
    echo '<!DOCTYPE t [<!ENTITY a "aa">]><testsuite><testcase name="&a;"/></testsuite>' >entity.xml
    for file in cut.xml page.xml entity.xml; do
        run -2 refail history add more "$file"
        assert_output_has "$file is not JUnit XML (line"
    done
    assert_equal "$(dump)" "$before"
}

@test "sixteen writers at once, on a new database, lose nothing" {
    pids=()
    for shard in $(seq 16); do result "shard$shard" "test$shard" carry; done
    for shard in $(seq 16); do
        refail history add "shard$shard" --commit r1 >/dev/null &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    run -0 refail history list --json
    assert_json '.nights == 1 and (.entries | length) == 1 and .entries[0].failed == 16'
}

@test "a writer that is killed in mid-write leaves the history as it was" {
    night 01 carry
    before=$(refail history list --json)
    report big.xml "$(printf '<testcase name="t%d"/>' $(seq 2000))"
    # The file size limit kills it while it is writing the database's new pages.
    size=$(stat -c %s refail-history.db)
    run -153 clean prlimit --core=0 --fsize=$((size + 8192)) "$REFAIL" history add big.xml
    [[ -s refail-history.db-journal ]]
    assert_equal "$(refail history list --json)" "$before"
    assert_equal "$(sqlite3 refail-history.db 'PRAGMA integrity_check')" ok
    assert_json '.added == 2000' <(refail history add big.xml --json)
}

older_rules() {
    sqlite3 refail-history.db "UPDATE keys SET key = 'old' || key; UPDATE samples SET rules = 0;
        UPDATE entries SET seen_rules = 0; $1"
}

@test "an entry survives new signature rules, after its long log is gone" {
    run ! clean CHECK=carry "$REFAIL" record --in night01 --name alu -- \
        sh -c 'seq 60000; ./sim 2>&1; seq 60000; exit 134'
    refail history add night01 --date 2026-03-01
    refail history set 1 --claimed dev1
    rm -r night01
    older_rules "UPDATE entries SET title = 'as it was worded then'"
    night 02 carry
    run -0 refail history list --json
    assert_json '[.entries[] | .owner, .status, .failed] == ["dev1", "known", 2]'
}

@test "an entry whose sample falls short is known again by its title and test" {
    night 01 carry
    older_rules "UPDATE samples SET log = ''"
    night 02 carry
    assert_json '[.entries[].failed] == [2]' <(refail history list --json)
}

@test "a database of format 1 opens whole" {
    sqlite3 refail-history.db <"$PROJECT/tests/data/formats/history-1.sql"
    run -0 refail history list --all --json
    # Keys may be added, and group keys follow the rules.
    assert_json "del(.entries[].groups) | contains($(jq 'del(.entries[].groups)' "$PROJECT/tests/data/formats/history-1.json"))"
    night 09 carry
    assert_json '.last_seen.commit == "r09" and .owner == "dev1"' <(entry alu)
}

@test "a database of format 2 opens whole" {
    sqlite3 refail-history.db <"$PROJECT/tests/data/formats/history-2.sql"
    run -0 refail history list --all --json
    assert_json "del(.entries[].groups) | contains($(jq 'del(.entries[].groups)' "$PROJECT/tests/data/formats/history-2.json"))"
}

@test "entries of the first rules go on matching, where today's read their logs otherwise" {
    local test
    sqlite3 refail-history.db <"$PROJECT/tests/data/formats/history-1-rules.sql"
    for test in board catch2 smoke stress suite; do
        sqlite3 refail-history.db "SELECT CAST(log AS TEXT) FROM samples WHERE facts ->> 'name' = '$test'" >log
        run ! refail record --in night --name $test -- sh -c 'cat log; exit 1'
    done
    refail history add night --commit r2 >/dev/null
    run -0 refail history list --json
    assert_json '.entries | map(select(.owner) | [.owner, .failed]) == [["board-team", 2],
        ["catch2-team", 2], ["smoke-team", 2], ["stress-team", 2], ["suite-team", 2]]'
    # The failures that the first rules did not see.
    assert_json '[.entries[] | select(.owner | not) | .tests[]] == ["board", "suite"]'
}

@test "an old history that cannot be written is still read, and left as it is" {
    sqlite3 refail-history.db <"$PROJECT/tests/data/formats/history-1.sql"
    before=$(cksum refail-history.db)
    read_only() {
        clean unshare -rm sh -c 'mount -o bind,ro refail-history.db refail-history.db && "$@"' - "$REFAIL" "$@"
    }
    run -0 read_only history show alu --json
    assert_json '.owner == "dev1"'
    run -2 read_only history set alu --note lost
    assert_equal "$(cksum refail-history.db)" "$before"
}

@test "a newer format, another program's database and other files are refused and left alone" {
    night 01 carry
    sqlite3 refail-history.db 'PRAGMA user_version = 99'
    sqlite3 other.db 'CREATE TABLE t (a)'
    seq 1000 >text.db
    before=$(cksum ./*.db)
    for case in 'refail-history:use a newer refail' 'other:another program' 'text:not a database'; do
        run -2 refail history add night01 --db "${case%:*}.db"
        assert_output_has "${case#*:}"
    done
    assert_equal "$(cksum ./*.db)" "$before"
}

@test "names stay text, in SQL and on the terminal" {
    name=$'a\'); DROP TABLE runs; --\e[2J\xff'
    result night "$name" carry
    clean REFAIL_HISTORY=:memory: "$REFAIL" history add night
    run -0 refail history set "$name" --db :memory: --claimed $'x\ny'
    assert_output_has "a'); DROP TABLE runs; --\\x1b[2J\\xff"
    assert_output_has 'claimed by x\ny'
}

@test "wrong usage names the cause and the remedy" {
    refused() {
        run -2 refail history "${@:2}"
        assert_output_has "$1"
    }
    refused "start one with 'refail history add'" list
    refused 'there are no records under' add .
    [[ ! -e refail-history.db ]]
    night 01 carry
    night 02 race
    refused 'takes add, list, show or set' forget
    refused '--date takes a day' add night01 --date 2026-02-30
    refused '--label takes K=V' add night01 --label fast
    refused '--claimed is for history set' list --claimed dev1
    refused 'needs something to set' set 1
    refused 'only one of' set 1 --fixed r2 --not-a-bug
    refused "has no entry '9'" show 9
    refused 'name one of the entries 1, 2' show alu
}

@test "the runner's report judges the records that are added, and a pack names its entry" {
    run -1 refail record --in "$T/runs" --name expected -- sh -c 'echo as it should be; exit 1'
    run -1 refail record --in "$T/runs" --name broken -- sh -c 'echo the bus is stuck; exit 1'
    refail record --in "$T/runs" --name matched -- echo all is lost
    echo '<testsuite><testcase name="expected"/>
          <testcase name="matched"><failure/></testcase></testsuite>' >"$T/report.xml"
    run -0 refail history add "$T/runs" --runner-report "$T/report.xml" --json
    assert_json '[.entries[].tests[]] | sort == ["broken", "matched"]'

    refail pack "$T"/runs/broken* -o "$T/broken.pack"
    run -0 refail history show "$T/broken.pack" --json
    assert_json '.tests == ["broken"]'
}

@test "--config shows the history what it shows triage" {
    refail record --in night -- echo gremlin sighted
    echo '{"patterns": [{"match": "gremlin"}]}' >"$T/rules.json"
    run -0 refail history add night --config "$T/rules.json" --json
    assert_json '.failed == 1'
    run -0 refail triage night --config "$T/rules.json" --json
    assert_json '.groups[0].history.id == 1'
}

@test "a pack is added like its record, triaged under its own name, and never pruned" {
    run ! clean CHECK=carry "$REFAIL" record -o "$T/run" --name alu -- ./sim
    refail pack "$T/run" -o bug.pack
    run -0 refail history add bug.pack "$T/run" --json
    assert_json '.added == 1 and .present == 1'
    refail history add bug.pack --db packs.db
    assert_json ".record == \"$WORK/bug.pack\"" <(refail history show alu --db packs.db --json)
    [[ $(sqlite3 packs.db 'SELECT log FROM samples') == *Assertion* ]]

    run -0 refail triage bug.pack --json --html page.html
    assert_json '.groups[0] | .records == ["bug.pack"] and .replay == "refail replay bug.pack"'
    assert_json '.groups[0].history.id == 1'
    grep -q 'carry.c:7' page.html
    run -1 grep refail-pack page.html
    run -2 refail prune bug.pack --older-than 0s
    assert_equal "$(ls -A "$T/tmp")" ''
}
