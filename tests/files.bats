#!/usr/bin/env bats
# Kept files and the fresh directory.
# shellcheck disable=SC2016

load lib/common
load lib/users

setup() {
    public_setup
    need_namespaces
}

teardown() { public_teardown; }

# A test that fails while data/word says "bad", and writes result.txt.
make_reader() {
    mkdir -p data && echo bad >data/word
    script t <<'END'
echo done >result.txt || exit 2
[ "$(cat data/word)" != bad ] || { echo "ERROR: bad word in $PWD"; exit 1; }
END
}

role_of() { jq -r --arg path "$2" '.entries[] | select(.path == $path) | .reason // .role' "$1/manifest.json"; }

@test "a failure keeps its files, and a pass keeps none unless told to" {
    make_reader
    mkdir .git && echo x >.git/config && echo x >.env && install -m 600 /dev/null private
    run -1 refail record -o "$T/rec" ./t
    assert_equal "$(for name in t data/word result.txt .env private .git/config; do role_of "$T/rec" "$WORK/$name"; done | xargs)" \
        'input input output private private'
    refail record -o "$T/pass" true
    refail record -o "$T/always" --keep always true
    run -1 refail record -o "$T/never" --keep never ./t
    [[ ! -e $T/pass/files && -d $T/always/files && ! -e $T/never/files ]]
}

@test "with the record inside the workspace, the replay sees neither records nor later files" {
    make_reader
    echo 'find . | sort' >>t && sed -i 's/exit 1;/find . -type f ! -path "*runs*" | sort; exit 1;/' t
    run -1 refail record ./t
    touch later data/later && echo good >data/word
    run -0 refail replay refail-runs/* --strict
    assert_equal "$(find refail-runs -type c)" ''
}

@test "a colleague replays a record whose workspace they cannot even enter" {
    need_root
    need_namespaces as_nobody
    make_reader
    run -1 refail record -o "$T/rec" ./t
    rm -rf "$T/home/.cache" # the two users share a home folder
    run -0 as_nobody "$REFAIL" replay "$T/rec" --json
    assert_json '.namespace and (.out | contains("/.cache/refail/"))'
    chmod 700 "$T/project"
    cd /
    run -0 as_nobody "$REFAIL" replay "$T/rec"
}

@test "a kept file is no more readable than its source" {
    install -m 600 <(echo mine) key.txt
    run -1 refail record -o "$T/rec" -- sh -c 'cat "$0"; exit 1' key.txt
    assert_equal "$(stat -c %a "$T/rec/files/$(sha256sum key.txt | cut -d' ' -f1)")" 400
}

@test "a record survives a zip round trip, which loses modes and links" {
    make_reader
    ln -s data/word alias && sed -i 's|cat data/word|cat alias|' t
    run -1 refail record -o "$T/rec" ./t
    cd "$T"
    zip -qr rec.zip rec && rm -r rec project && unzip -q rec.zip -d moved
    find moved -type f -exec chmod 644 {} +
    run -0 refail replay moved/rec
}

@test "the recorded path need not exist here, even at the top" {
    make_reader
    run -1 refail record -o "$T/rec" ./t
    sed -i "s|$T/project|/refail-no-such-farm/job 7|" "$T"/rec/{run.json,manifest.json,run.log}
    run -0 refail replay "$T/rec" -o "$T/out"
    grep -q 'in /refail-no-such-farm/job 7/work' "$T/out/run.log"
    [[ ! -e /refail-no-such-farm ]]
    ((EUID != 0)) || run -0 as_nobody "$REFAIL" replay "$T/rec"
}

@test "where namespaces are refused, paths are rewritten and the report says so" {
    build_namespace_refuser
    mkdir ../reports ../golden && echo 17 >../golden/sum
    script t <<<'echo "$$" >"$1"; echo "ERROR: $PWD has $(cat "$2")"; exit 1'
    run -1 refail record -o "$T/rec" "$WORK/t" "$T/project/reports/junit.xml" ../golden/sum
    cp ../reports/junit.xml "$T/evidence" && echo 18 >../golden/sum
    run -0 clean "$T/no-namespaces" "$REFAIL" replay "$T/rec" -o "$T/out" --json
    assert_json '.namespace == false and any(.notes[]; contains("rewritten"))'
    cmp ../reports/junit.xml "$T/evidence"
    [[ -s $T/out/root/reports/junit.xml && -x $T/out/work/t ]]

    run -0 clean "$T/no-namespaces" "$REFAIL" doctor
    assert_output_has 'refused namespaces'
    assert_output_has seccomp=unconfined
}

@test "without a namespace, a write that would overwrite evidence is denied" {
    script t <<<"echo \$\$ >$WORK/dump.vcd; exit 1"
    run -1 refail record -o "$T/rec" ./t
    cp dump.vcd "$T/evidence"
    run -3 refail replay "$T/rec" --no-namespace
    assert_output_has "--allow-write $WORK/dump.vcd"
    run -0 refail replay "$T/rec"
    cmp dump.vcd "$T/evidence"
}

@test "a multi-gigabyte waveform is neither copied nor overwritten" {
    truncate -s 5G old.fst stale.fst
    script t <<<'echo more >>stale.fst; truncate -s 6G new.fst; head -c 1 old.fst >/dev/null && exit 1'
    run -1 refail record -o "$T/rec" ./t
    local before
    before=$(stat -c '%n %s %Z' ./*.fst)
    run -0 refail replay "$T/rec" -o "$T/out"
    assert_equal "$(stat -c '%n %s %Z' ./*.fst)" "$before"
    (($(du -sk "$T/rec" "$T/out" | awk '{ sum += $1 } END { print sum }') < 1000))
}

@test "sibling records store a binary once, also when they are made at once" {
    { cat /bin/false && head -c 3000000 /dev/urandom; } >big && chmod +x big
    run clean sh -c 'seq 20 | xargs -P 8 -I{} "$0" record --in "$1" ./big' "$REFAIL" "$T/runs"
    assert_equal "$(find "$T/runs" -size +2M -printf '%i\n' | sort | uniq -c | awk '{ print $1 }')" 20
}

@test "the budget and the quota leave only an identity, and a changed input then blocks" {
    head -c 300000 /dev/zero >input
    script t <<<'! cmp -s -n 9 "$1" /dev/zero'
    run -1 refail record -o "$T/rec" --budget 100K ./t input
    assert_equal "$(role_of "$T/rec" "$WORK/input")" 'over the budget'
    run -1 refail record -o "$T/runs/a" --quota 400K ./t input
    run -0 refail replay "$T/rec"

    head -c 300000 /dev/urandom >input
    run -0 refail record -o "$T/runs/b" --quota 400K --keep always ./t input
    assert_equal "$(role_of "$T/runs/b" "$WORK/input")" 'over the quota'
    run -3 refail replay "$T/rec" --json
    assert_json '.drift[0] | .what == "file" and .severity == "blocking"'
}

@test "a changed file that was not kept blocks only if the run reads it" {
    clean git init -q ..
    mkdir ../conf && echo bad >../conf/read && echo x >../conf/unread
    script t <<END
[ -e "$T/tmp/calm" ] && exit 0
top=..
[ "\$(cat \$top/conf/read)" != bad ]
END
    run -1 refail record -o "$T/rec" --exclude conf ./t
    echo y >../conf/unread && touch "$T/tmp/calm"
    run -1 refail replay "$T/rec" --json --accept-drift calm
    assert_json '.verdict == "passed" and .faithful'

    echo good >../conf/read && rm "$T/tmp/calm"
    run -3 refail replay "$T/rec" --json
    assert_json '.drift[0].name | endswith("/conf/read")'
    run -3 refail stability "$T/rec" -n 2
}

@test "a damaged kept file is never run as if it were whole" {
    make_reader
    run -1 refail record -o "$T/rec" ./t
    local kept
    kept=$T/rec/files/$(sha256sum t | cut -d' ' -f1)
    chmod u+w "$kept" && echo 'exit 0' >"$kept"
    run -0 refail replay "$T/rec"
    echo 'exit 0' >t
    run -3 refail replay "$T/rec"
    assert_output_has 'the kept copy is damaged'
}

@test "--current and --map ask whether it is fixed" {
    make_reader
    run -1 refail record -o "$T/rec" ./t
    run -1 refail replay "$T/rec" --current --expect passed

    cp -r "$WORK" "$T/fixed" && echo good >"$T/fixed/data/word" && rm "$T/fixed/result.txt"
    run -0 refail replay "$T/rec" --map "$WORK=$T/fixed" --expect passed
    run -0 refail replay "$T/rec" --map "$WORK/data=$T/fixed/data" --expect passed
    run -0 refail replay "$T/rec" --map "data/word=$T/fixed/data/word" --expect passed --no-namespace
    [[ ! -e $T/fixed/result.txt ]]
    rm "$T/fixed/t"
    run -3 refail replay "$T/rec" --map "$WORK=$T/fixed" --expect passed
    run -2 refail replay "$T/rec" --map "/nowhere=$T/fixed"

    script t <<<'exit 0'
    run -0 refail replay "$T/rec" --current --expect passed --json
    assert_json 'any(.drift[]; .what == "program" and .severity == "requested")'
    run -0 refail replay "$T/rec"
}

@test "a rebuilt library and a moved link come back as they were" {
    mkdir -p "$T/builds/1" "$T/builds/2"
    program "$T/builds/1/libv.so" -shared -fPIC <<<'int version(void) { return 1; }'
    program "$T/builds/2/libv.so" -shared -fPIC <<<'int version(void) { return 0; }'
    ln -s 1 "$T/builds/latest"
    program t "-L$T/builds/latest" -lv "-Wl,-rpath,$T/builds/latest" <<<'int version(void); int main(void) { return version(); }'
    run -1 refail record -o "$T/rec" ./t
    ln -sfn 2 "$T/builds/latest" && rm -r "$T/builds/1"
    run -0 refail replay "$T/rec"
    run -0 refail replay "$T/rec" --no-namespace
}

@test "a folder with a mount below it is covered too" {
    need_root
    make_reader
    echo x >.dotfile && mkdir mounted
    run -0 clean unshare -m sh -c 'mount -t tmpfs none mounted && echo seen >mounted/.file &&
        { "$0" record -o "$1" sh -c "cat mounted/.file .dotfile; echo y >>.dotfile; ./t"; rm result.txt; echo x >.dotfile; } ;
        "$0" replay "$1" --strict' "$REFAIL" "$T/rec"
    [[ ! -e result.txt && $(cat .dotfile) == x ]]
}

@test "a TMPDIR that went with its job is there again" {
    mkdir "$T/job"
    run -1 clean "TMPDIR=$T/job" "$REFAIL" record -o "$T/rec" -- sh -c 'mktemp >/dev/null && echo "ERROR: real"; exit 1'
    rm -r "$T/job"
    run -0 refail replay "$T/rec"
    [[ ! -e $T/job ]]
}

@test "without a namespace, a coverage build replays and leaves its counters alone" {
    program t --coverage <<<'int main(void) { return 1; }'
    run -1 refail record -o "$T/rec" ./t
    cp t.gcda "$T/evidence"
    run -0 refail replay "$T/rec" --no-namespace
    cmp t.gcda "$T/evidence"
}

# both_ways STATUS [OPTION...]: replays $T/rec with and without a namespace.
both_ways() {
    run "-$1" refail replay "$T/rec" --json "${@:2}"
    run "-$1" refail replay "$T/rec" --json --no-namespace "${@:2}"
}

@test "what a file list, a script or a link leads to is kept" {
    mkdir ../.git ../rtl "$T/ip" "$T/data"
    local inputs=(../rtl/a.v "$T/ip/b.v" ../rom.hex "$T/golden" "$T/data/c")
    echo bad | tee "${inputs[@]}"
    echo '-f ../rtl/more.f' >files.f
    printf '%s\n' ../rtl/a.v '$IP/b.v' >../rtl/more.f
    ln -s "$T/golden" golden
    script t <<'END'
cat ../r?l/a.v "$IP"/b.v ../rom.hex gold* "$DATA"/*
exit 1
END
    run -1 clean IP="$T/ip" DATA="$T/data" "$REFAIL" record -o "$T/rec" ./t -f files.f
    echo good | tee "${inputs[@]}"
    both_ways 0
}

@test "a program that env finds in PATH is kept, and so is a script's neighbour" {
    script "$T/bin/outer" <<<'sh "$1"'
    script ../lib/main.sh <<<'name=part; . "${0%/*}/$name.sh"'
    script ../lib/part.sh <<<'echo ERROR: old; exit 1'
    run -1 clean PATH="$T/bin:/usr/bin:/bin" "$REFAIL" record -o "$T/rec" env A=1 outer ../lib/main.sh
    echo 'exit 0' | tee "$T/bin/outer" ../lib/part.sh
    both_ways 0
}

@test "a file whose path suggests credentials is not kept" {
    mkdir "$T/home/.docker" "$T/secrets"
    echo canary | tee "$T/home/.docker/config.json" "$T/secrets/db"
    script t <<<': $HOME/.docker/config.json; exit 1'
    run -1 clean MOUNTED="$T/secrets" "$REFAIL" record -o "$T/rec" ./t
    run -1 grep -r canary "$T/rec"
}

@test "outputs outside the directory are neither seen nor overwritten" {
    mkdir ../.git ../results "$T/linked" "$T/by-variable" "$T/by-argument"
    ln -s "$T/linked" linked
    ln -s "$WORK" "$T/shortcut"
    script t <<'END'
set -Ce
mkdir "${1%/*}"
for file in ../results/out linked/out "$OUT"/out "$1" "$PWD"/out; do echo $$ >"$file"; done
exit 1
END
    cd "$T/shortcut"
    run -1 clean PWD="$PWD" OUT="$T/by-variable" "$REFAIL" record -o "$T/rec" ./t "$T/by-argument/new/out"
    local outputs=("$T"/{project/results,linked,by-variable,by-argument/new,shortcut}/out) before
    before=$(cat "${outputs[@]}")
    both_ways 0
    assert_equal "$(cat "${outputs[@]}")" "$before"
}

@test "a named path stays missing if its folder was" {
    script t <<<'[ -e "$1" ]'
    run -1 refail record -o "$T/rec" ./t "$T/site/etc/config"
    mkdir -p "$T/site/etc" && touch "$T/site/etc/config"
    both_ways 0
}

@test "an input that the run consumed unseen makes a pass inconclusive" {
    script t <<<'for job in $(ls "$1"); do rm "$1/$job"; exit 1; done'
    for queue in near far/away/from/the/listing "$T/queue"; do
        mkdir -p "$queue" && touch "$queue/job"
        run -1 refail record -o "$T/rec" ./t "$queue"
        both_ways 3
    done
}

@test "an unlisted input that has gone by morning makes a pass inconclusive" {
    mkdir ../.git ../config && touch ../config/slow
    script t <<<'top=..; [ ! -e $top/config/slow ]'
    run -1 refail record -o "$T/rec" --exclude config ./t
    rm ../config/slow
    both_ways 3
    cd / && rm -r "$T/project"
    both_ways 3
}

@test "a FIFO that is gone, or a path that climbs out of a plain directory, blocks" {
    mkfifo pipe
    run -1 refail record -o "$T/rec" test ! -p pipe
    rm pipe
    both_ways 3
    touch ../flag
    script t <<<'top=..; [ ! -e $top/flag ]'
    run -1 refail record -o "$T/rec" ./t
    run -0 refail replay "$T/rec"
    run -3 refail replay "$T/rec" --no-namespace
}

@test "the libraries of a program that a script runs are kept" {
    mkdir ../.git
    program ../lib/libv.so -shared -fPIC <<<'int value(void) { return 3; }'
    program ../bin/sim -L../lib -lv '-Wl,-rpath,$ORIGIN/../lib' <<<'int value(void); int main(void) { return value(); }'
    script t <<<'exec ../bin/sim'
    run -3 refail record -o "$T/rec" ./t
    program ../lib/libv.so -shared -fPIC <<<'int value(void) { return 0; }'
    both_ways 0
}

@test "the same silent exit is no reproduction when an input is missing" {
    head -c 2000 /dev/zero >big
    run -1 refail record -o "$T/rec" --budget 1K sh -c '[ -f "$0" ] && [ ! -s "$0" ]' big
    run -0 refail replay "$T/rec"
    rm big
    both_ways 3
}

@test "a change that bears the very time of the run's start counts as the run's" {
    mkdir "$T/queue" && touch "$T/queue/job"
    script t <<'END'
for job in $(ls "$1"); do
    rm "$1/$job"
    started=$(sed -n 's/.*"started_ns": *\([0-9]*\)\([0-9]\{9\}\).*/\1.\2/p' "$1/../rec/run.json")
    touch -d "@$started" "$1"
    exit 1
done
END
    run -1 refail record -o "$T/rec" ./t "$T/queue"
    assert_equal "$output" ""
    both_ways 3
}

@test "a file that only a glob finds, and that has gone unkept, makes a pass inconclusive" {
    script t <<<'for case in $(echo "$1" | tr _ /); do grep -qs bad "$case" && exit 1; done; exit 0'
    for pattern in '.*.case' '.cases_*'; do
        mkdir -p .cases && echo bad >.cases/one && echo bad >.one.case
        run -1 refail record -o "$T/rec" --exclude .cases ./t "$pattern"
        rm -r .cases .one.case
        both_ways 3
        run -3 refail replay "$T/rec" --trace
        run -3 refail stability "$T/rec" -n 2
    done
}

@test "a dotfile that has gone blocks nothing if the run only lists its folder" {
    touch .gitignore
    script t <<<"echo * >/dev/null; [ -e $T/tmp/calm ]"
    run -1 refail record -o "$T/rec" ./t
    rm .gitignore && touch "$T/tmp/calm"
    both_ways 1 --accept-drift calm
}

@test "an output at a script's fixed path is not overwritten, and its counter is shared only if allowed" {
    mkdir "$T"/{literal,variable,folder,entered,state}
    echo old >"$T/literal/out" && echo 0 >"$T/state/count"
    script t <<END
LOG=$T/variable/out; export DIR="$T/folder" COUNT=$T/state/count
echo \$\$ >$T/literal/out
rm -f "\$LOG"; echo \$\$ | tee "\${LOG}" >"\$DIR"/out
n=\$(cat \$COUNT); echo \$((n + 1)) >\$COUNT
cd $T/entered && echo \$\$ >out
grep -q failed "\$LOG"
END
    run -1 refail record -o "$T/rec" ./t
    local before
    before=$(cat "$T"/*/out)
    run -0 refail replay "$T/rec"
    run -3 refail replay "$T/rec" --no-namespace
    run -0 refail replay "$T/rec" --allow-write "$T/state"
    assert_equal "$(cat "$T"/*/out)" "$before"
    assert_equal "$(cat "$T/state/count")" 2
}

@test "show --all tells a link and a FIFO from a kept file" {
    touch file && ln -s file alias && mkfifo pipe
    run -1 refail record -o "$T/rec" false
    run -0 refail show "$T/rec" --all
    assert_output_has '/file: kept'
    assert_output_has '/alias: a link to file'
    assert_output_has '/pipe: not a regular file'
}

@test "a record whose logs cannot be listed is refused, not judged without them" {
    need_root
    run -0 refail record -o "$T/rec" --log sim.log sh -c 'echo ERROR: lane 7 >sim.log'
    for mode in 711 744; do
        chmod "$mode" "$T/rec/logs"
        run -2 as_nobody "$REFAIL" show "$T/rec"
        assert_output_has 'logs: Permission denied'
    done
}

@test "a changed or missing input outside the workspace makes a pass inconclusive" {
    mkdir "$T/site"
    script fixed <<<"SITE=$T/site; ! grep -qs bad \$SITE/config"
    script in-home <<<'! grep -qs bad ~/.simrc'
    for test in ./fixed ./in-home; do
        echo bad | tee "$T/site/config" "$T/home/.simrc"
        run -1 refail record -o "$T/rec" "$test"
        echo good | tee "$T/site/config" "$T/home/.simrc"
        both_ways 3
        rm "$T/site/config" "$T/home/.simrc"
        both_ways 3
    done
}

@test "a changed input that nothing mentions makes a pass inconclusive, but a cache does not" {
    mkdir "$T/home/.cache"
    echo bad | tee "$T/home/config" "$T/home/.cache/config"
    script t <<<'cd && cd "$1" && ! grep -q bad config'
    run -1 refail record -o "$T/rec" ./t ''
    run -1 refail record -o "$T/cached" ./t .cache
    echo good | tee "$T/home/config" "$T/home/.cache/config"
    both_ways 3
    run -3 refail stability "$T/rec" -n 2
    run -1 refail replay "$T/cached" --json
    assert_json '.verdict == "passed" and (.drift[0].name | endswith("/.cache/config"))'
}

@test "the caches that Python leaves in a package do not make a pass inconclusive" {
    mkdir -p ../.git ../lib/package/inner && touch ../lib/package/{,inner/}__init__.py
    echo "import os, package.inner; assert os.path.exists('$T/tmp/calm')" >t.py
    run -1 clean PYTHONPATH="$T/project/lib" "$REFAIL" record -o "$T/rec" python3 t.py
    touch "$T/tmp/calm"
    both_ways 1 --accept-drift calm
}

@test "a file in a named folder is kept, although a script spells out its path" {
    mkdir "$T/data" && echo bad >"$T/data/word"
    script t <<<"! grep bad $T/data/word"
    run -1 refail record -o "$T/rec" ./t "$T/data"
    assert_equal "$(role_of "$T/rec" "$T/data/word")" input
}

@test "an unkept file whose mode has changed blocks if the run looks at it" {
    install -m 600 /dev/null hook
    script t <<<'name=ho; [ -x ${name}ok ]'
    run -1 refail record -o "$T/rec" ./t
    chmod +x hook
    both_ways 3
}
