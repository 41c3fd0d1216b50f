#!/usr/bin/env bats
# refail inject: failing each call path of a passing run.

load lib/common

record_example() {
    cp "$PROJECT"/examples/error-paths/settings.{c,conf} .
    gcc -g "$@" -o settings settings.c
    refail record -o passed -- ./settings settings.conf sorted.conf
}

@test "a sweep finds the example's null dereference, double free and leak, and each replays" {
    record_example -fsanitize=address
    run -1 --separate-stderr refail inject passed -o bugs -j 2 --timeout 60 --json
    assert_json '[.failures[] | [.call, .result, .finding.function, .fault.function]] | sort == [
        ["fsync", "crashed", "table_free", "save"],
        ["malloc", "crashed", "table_new", "table_new"],
        ["read", "leaked", "read_text", "read_text"]]'
    assert_json '.complete and .counts.handled >= 4 and .counts.missed == 0
        and all(.failures[]; .replays == 5 and .reproduced == 5)'
    assert_json '([.trials[] | select(.call == "realloc")] | length == 1)
        and all(.trials[]; .function != null)'
    record=$(jq -r '.failures[] | select(.call == "malloc").record' <<<"$output")
    rm settings
    run -0 refail replay "$record"

    sed -i 's|^\ttable->settings = NULL;|\tif (!table)\n\t\t_exit(0);\n&|' settings.c
    gcc -g -fsanitize=address -o settings settings.c
    run -0 refail replay "$record" --current --expect passed
}

@test "without a sanitizer, crashes still get their place" {
    record_example
    run -1 refail inject passed --calls malloc,fsync --timeout 60
    assert_output_has "crashed: SIGSEGV in table_new (settings.c:"
    assert_output_has "fsync of sorted.conf failed with EIO in save (settings.c:"
    assert_output_has "in table_free (settings.c:"
    assert_output_has "refail replay passed/faults/crashed-malloc-1  (5 of 5 reproduced)"
}

@test "--no-namespace holds for every replay of a sweep" {
    record_example
    run -1 refail inject passed --calls malloc --no-namespace --timeout 60 --json
    assert_json '.failures[0].reproduced == 5'
    assert_json '.namespace == false' passed/faults/crashed-malloc-1/replay.json
}

@test "call paths that meet one bug are one failure, also in threads and without symbols" {
    program shared -pthread -s <<'END'
#include <pthread.h>
#include <stdlib.h>
static void fill(char *text) { *text = 0; free(text); }
static void *both(void *unused) { for (int i = 0; i < 2; i++) fill(i ? malloc(3) : malloc(4)); return unused; }
int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, both, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}
END
    refail record -o passed -- ./shared
    run -1 --separate-stderr refail inject passed --calls malloc --timeout 60 --json
    assert_json '.call_paths == 2 and (.failures | length == 1)
        and (.failures[0] | .call_paths == 2 and .reproduced == 5 and (.inject | contains(":site=")))'
}

@test "a fault that is never got over is a hang" {
    program waits <<'END'
#include <errno.h>
#include <unistd.h>
static void wait_for_disk(void) { pause(); }
int main(void) { if (fdatasync(-1) < 0 && errno == EIO) wait_for_disk(); }
END
    refail record -o passed -- ./waits
    run -1 --separate-stderr refail inject passed --calls fdatasync --timeout 2 -j 2 --json
    assert_json '.failures | length == 1 and .[0].result == "hung"
        and .[0].finding.function == "wait_for_disk"'
}

@test "an assertion on an error path is shown with its place" {
    program asserts <<'END'
#include <assert.h>
#include <errno.h>
#include <unistd.h>
int main(void) { assert(fdatasync(-1) == 0 || errno != EIO); }
END
    refail record -o passed -- ./asserts
    run -1 refail inject passed --calls fdatasync --timeout 60
    assert_output_has 'crashed: assert in main (asserts.c:4)'
}

@test "clean error exits are handled, and the loader's calls are left out" {
    echo text >input
    refail record -o passed -- cat input
    run -0 --separate-stderr refail inject passed --calls openat:error=EACCES --timeout 60 --json
    assert_json '.call_paths == 1 and .failures == [] and .trials[0].ending == "exit 1"'
    [[ ! -e passed/faults ]]
}

@test "a sweep needs a run that passes, and says so" {
    run -1 refail record -o failed -- false
    run -2 refail inject failed
    assert_output_has "starts from a run that passed"

    touch "$T/up"
    refail record -o passed -- sh -c 'cd && test -e ../up'
    run -3 refail inject passed --calls fsync
    assert_output_has "makes none of these calls"
    run -2 refail inject passed --calls malloc:when=2
    run -2 refail inject passed --calls mallok
    rm "$T/up"
    run -3 refail inject passed
    assert_output_has "does not pass again"
}
