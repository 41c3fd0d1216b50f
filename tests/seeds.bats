#!/usr/bin/env bats
# Seeds in replays, triage, stability and the history. replay.bats pins those of the simulators.
# shellcheck disable=SC2016

load lib/common

# ./sim +seed=N fails for an even N, and the larger the seed, the earlier.
setup() {
    common_setup
    script sim <<'END'
seed=${1#+seed=}
[ $((seed % 2)) = 0 ] && [ ! -e fixed ] || exit 0
echo "UVM_ERROR sb.sv(31) @ $((1000 - seed % 1000)) ns: env.sb [SB] read $seed, expected 0"
END
}

sweep() {
    local seed
    for seed in "${@:2}"; do refail record -o "../$1/$seed" --name dma -- ./sim "+seed=$seed" >/dev/null; done
}

@test "triage lists the seeds of a cause, and suggests the one that fails earliest" {
    sweep night 4 5 900 12
    run -0 refail triage ../night
    assert_output_has 'seeds      900 at 100 ns, 12 at 988 ns, 4 at 996 ns'
    assert_output_has 'refail replay ../night/900'
}

@test "new seeds show how often a bug is hit, and that a fix holds" {
    sweep night 4
    # All of 24 seeds hit or miss it once in 8 million times.
    run -1 refail stability ../night/4 --new-seeds -n 24 -j 2 --json
    assert_json '.records[0] | .verdict == "flaky" and (.failing_seeds | length) == .reproduced and
        all(.failing_seeds[]; tonumber % 2 == 0)'
    touch fixed
    run -1 refail stability ../night/4 --new-seeds -n 3 --current
    assert_output_has 'No new seed hit it'
    run ! refail record -o ../plain -- false
    run -2 refail stability ../plain --new-seeds
    assert_output_has 'has no seed'
}

@test "a bug that is steady for its seeds is seed-dependent" {
    local day
    for day in 1 2; do
        sweep "night$day" 4 5
        refail history add "../night$day" --commit "r$day" >/dev/null
    done
    assert_json '.pattern == "seed-dependent"' <(refail history show 1 --json)
}

@test "a seed that a script draws is drift, until refail.json says how to give it back" {
    script draws <<'END'
seed=${DRAWN:-$(od -An -N4 -tu4 /dev/urandom | tr -d ' ')}
echo "./sim +seed=$seed"
echo "ERROR: mismatch in packet $seed"
END
    refail record -o ../run -- ./draws >/dev/null
    run -3 refail replay ../run --json
    assert_json '.drift[0] | [.what, .severity] == ["seed", "blocking"]'
    echo '{"seeds": [{"match": "seed=[0-9]+", "variable": "DRAWN"}]}' >refail.json
    run -0 refail replay ../run --json
    assert_json '.pinned_seeds | length == 1'
    run -1 refail replay ../run --json --env DRAWN=7
    assert_json '.verdict == "different" and .faithful'
}

@test "of two programs with seeds of their own, the one that failed gets its seed" {
    script shuffled <<'END'
seed=${GTEST_RANDOM_SEED:-$1}
echo "Note: Randomizing tests' orders with a seed of $seed ."
[ -z "$2" ] || echo "ERROR: order $seed"
END
    refail record -o ../run -- sh -c './shuffled 11; ./shuffled 22 fails' >/dev/null
    run -0 refail replay ../run --json
    assert_json '.pinned_seeds == ["gtest=22"] and .faithful and
        any(.drift[]; [.what, .severity, .recorded] == ["seed", "suspect", "11"])'
}

@test "GLib's seed inside a script blocks only a program that draws from it" {
    local flags case
    read -ra flags < <(pkg-config --cflags --libs glib-2.0)
    for case in 0:1 'g_test_rand_int():3'; do
        rm -f fixed
        program unit "${flags[@]}" <<END
#include <glib.h>
static void test(void) { ${case%:*}; g_assert_true(g_file_test("fixed", G_FILE_TEST_EXISTS)); }
int main(int c, char **v) { g_test_init(&c, &v, NULL); g_test_add_func("/t", test); return g_test_run(); }
END
        run ! refail record -o "../run${case#*:}" -- sh -c './unit; exit'
        touch fixed
        run "-${case#*:}" refail replay "../run${case#*:}" --current
    done
}
