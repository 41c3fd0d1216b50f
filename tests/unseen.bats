#!/usr/bin/env bats
# Recording changes no result: each test here ends the same way bare and recorded.
# shellcheck disable=SC2016 # the inner shells expand these

load lib/common

# both_ways SHELL_CODE: the code succeeds where "$@" is nothing, and where it is a recorder.
both_ways() {
    clean bash -o pipefail -c "$1" bare env
    rm -f go
    clean bash -o pipefail -c "$1" recorded "$REFAIL" record --in "$T/runs" --
}

# waits_for_go PATH: a test that runs the code on standard input, and then needs the file "go".
waits_for_go() {
    { cat && echo 'for i in $(seq 600); do [ -e go ] && exit 0; sleep 0.05; done; exit 1'; } |
        script "$1"
}

@test "a reader sees the end of an output that the test has closed" {
    waits_for_go both <<<'echo ready; exec >&- 2>&-'
    both_ways '"$@" ./both 2>&1 | { cat >said; touch go; }'
    assert_equal "$(<said)" ready
    rm go
    waits_for_go one <<<'exec >&-; echo later >&2'
    both_ways '"$@" ./one 2>said | { cat; touch go; }'
    assert_equal "$(<said)" later
}

@test "a reader sees the end of a higher descriptor that the test has closed" {
    waits_for_go test <<<'exec 5>&-'
    both_ways '"$@" ./test 5>&1 >/dev/null | { cat; touch go; }'
}

@test "a writer gets its SIGPIPE when the test has closed its input" {
    waits_for_go test <<<'exec <&-'
    both_ways '{ yes; touch go; } | "$@" ./test'
}

@test "a log that takes more than the CPU limit to read leaves the status alone" {
    script test <<<'yes "aaaaaaaaaaaaaaaaaaaaaaaa!" | head -n 20000; exit 3'
    run -3 clean bash -c 'ulimit -t 1; exec "$@" >/dev/null' - \
        "$REFAIL" record -o night --ignore-pattern '^(?:(a+)\1?){1,4}+b|^(.*)(.*)(.*)\4x' -- ./test
    assert_json '.outcome.status == 3' night/run.json
}

@test "under a CPU limit, a record is sealed and a stopped run is judged as ever" {
    script test <<<'echo "ERROR: lost a packet"; exec sleep 600'
    run -1 clean bash -c 'ulimit -t 60; exec "$@"' - \
        "$REFAIL" record -o night --stop-pattern packet -- ./test
    assert_json '.state == "sealed" and .result.failed' night/run.json
}

in_own_mounts() {
    unshare -rm true || skip 'needs a mount namespace'
    CLEAN_ENV+=(unshare -rm)
}

@test "a large input that the test deletes gives its room back" {
    in_own_mounts
    mkdir disk
    script test <<<'rm "$1" && head -c 3M /dev/zero >"$1"'
    both_ways 'mount -t tmpfs -o size=5M none disk && cd disk &&
        head -c 3M /dev/zero >image && "$@" ../test image'
}

@test "the test can unmount the folder of a large input" {
    in_own_mounts
    mkdir data mounted
    head -c 2M /dev/zero >data/image
    script test <<<'umount mounted'
    both_ways 'mount --bind data mounted && "$@" ./test mounted/image'
}

@test "a new root leaves git status clean, and a folder of the user's is not marked" {
    git init -q
    run -0 refail record -- git status --porcelain
    assert_equal "$output$(git status --porcelain)" ''
    mkdir mine
    refail record --in mine -- true
    refail record --in "$T/outside" -- true
    [[ ! -e mine/.gitignore && ! -e $T/outside/.gitignore ]]
}

@test "a runner's call for the list of tests is not a run" {
    script tests <<<'echo "$*"'
    run -0 refail record --in runs -- ./tests --list --format terse --ignored
    assert_equal "$output" '--list --format terse --ignored'
    [[ ! -e runs ]]
    refail record --in runs -- ./tests --exact list
    [[ -e runs ]]
}
