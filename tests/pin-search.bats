#!/usr/bin/env bats
# Pinning under sanitizers and for other sources of chance, and what pin must not claim.
# shellcheck disable=SC2016,SC2034

load lib/common
load lib/users
load lib/pin

@test "AddressSanitizer's finding is pinned" {
    pins_at use_after_free.c -fsanitize=address
    assert_json '.title | contains("heap-use-after-free")'
}

@test "LeakSanitizer, which traces the test itself, finds its leak" {
    build leak.c -fsanitize=leak
    record_pass ./t
    run -0 pin --json
    assert_json '.title | contains("leak")'
}

@test "ThreadSanitizer sees a race that a lock had hidden" {
    build unordered.c -fsanitize=thread
    record_pass setarch -R ./t
    run -0 pin --json
    assert_json '.title | contains("race")'
}

@test "the recorded process id is tried first" {
    need_namespaces
    build pid.c
    pins_chance pid ./t
    assert_json ".seeds == 1 and .chance[0].value == \"the process id was $(jq -r .host.pid "$T/run/run.json")\""
}

@test "the address layout is named" {
    build address.c
    pins_chance layout ./t
}

@test "std::random_device is named" {
    build random_device.cc
    pins_chance random ./t
}

@test "the order of a directory is named" {
    mkdir folder
    touch folder/{a,b,c}
    script t <<<"test \"\$(ls -U folder | head -n 1)\" != $(find folder -type f -printf '%f\n' | tail -n 1)"
    record_pass ./t
    run -0 pin --json
    assert_json '[.chance[].source] == ["listing"]'
}

@test "only the recorded failure is pinned, whatever the jobs and wherever they run" {
    build two_bugs.c
    until grep -qs 160 "$T/run/run.log"; do record_failure ./t; done
    run -0 pin --json
    assert_json '(.title | contains("160")) and (.notes[0] | contains("failed in another way"))'
    local seeds
    seeds=$(jq .seeds <<<"$output")
    run -0 pin --json -j 3 --via env --seeds "$seeds"
    assert_json ".seeds == $seeds"
}

@test "a correct program is not accused" {
    build correct.c
    record_pass ./t
    run -1 pin --seeds 40 --json
    assert_json '.verdict == "not-found" and .seeds == 40 and .record == null'
    [[ ! -e $T/pinned ]]
    run -1 pin --seeds 1000000 --time-budget 3
    assert_output_has 'the time was up'
}

@test "every way to wait takes its time on the test's clock, and none on ours" {
    build timers.c -DHOUR=3600
    script wait <<<'test -z "$LONG" || exec ./t'
    record_pass --timeout 100000 ./wait
    printf 'LONG=1\n' >>"$T/run/cmd.env"
    run -1 pin --seeds 1 --json
    assert_json '.verdict == "not-found" and .notes == []'
}

@test "a run that talks to an outside server is not called pinned" {
    build client.c
    in_background ./t "refail-test-$BASHPID" "$T/listening"
    SERVER=$!
    wait_until test -e "$T/listening"
    record_failure ./t "refail-test-$BASHPID"
    run -3 pin --seeds 30 --json
    assert_json '.loose == ["it waits for something outside the test"]
        and (.reason | test("the best record failed in [0-9]+ of 20 replays"))'
}

@test "without ptrace it says so, and how often the record fails" {
    program "$T/no-ptrace" -lseccomp <<'END'
#include <errno.h>
#include <seccomp.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ptrace), 0);
    return argc < 2 || seccomp_load(filter) || execvp(argv[1], argv + 1);
}
END
    record_failure sh -c 'exit 1'
    run -3 clean ASAN_OPTIONS=detect_leaks=0 "$T/no-ptrace" "$REFAIL" pin "$T/run" --json
    assert_json '.reason | contains("needs ptrace") and contains("failed in 10 of 10 replays")'
}

@test "an ordinary user can pin, with or without a namespace" {
    need_root
    public_setup
    build lost_update.c
    chown -R 65534 "$T"
    wait_until as_nobody "$REFAIL" record -o "$T/run" --keep always ./t
    run -0 as_nobody "$REFAIL" pin "$T/run" -o "$T/pinned"
    assert_output_has 'lost_update.c:9'
    run -0 as_nobody "$REFAIL" pin "$T/run" -o "$T/plain" --no-namespace
    assert_output_has 'lost_update.c:9'
}
