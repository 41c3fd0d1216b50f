#!/usr/bin/env bats
# On an older kernel everything either works, or is refused with the reason that doctor gives too.
# shellcheck disable=SC2016 # the inner shells expand these

load lib/common

# RHEL 8, Ubuntu 20.04, Debian 11 and RHEL 9, without what their vendors have ported back.
KERNELS=(4.18 5.4 5.10 5.14)

setup_file() { gcc -o "$BATS_FILE_TMPDIR/old-kernel" "$PROJECT/tests/lib/old-kernel.c" -lseccomp; }

# on KERNEL ARGUMENT...: runs refail there.
on() { echo "on Linux $1" >&2 && clean "$BATS_FILE_TMPDIR/old-kernel" "$1" "$REFAIL" "${@:2}"; }

@test "a failure comes back at its path after the workspace is wiped, and a fix is seen" {
    local kernel
    for kernel in "${KERNELS[@]}"; do
        mkdir "$kernel" && cd "$kernel"
        script test <<<'grep -q good data || { echo "ERROR: bad data in $(pwd)"; touch made; exit 1; }'
        echo bad >data
        run -1 on "$kernel" record -o "$T/$kernel" -- ./test
        echo good >data
        on "$kernel" replay "$T/$kernel" --current --expect passed
        cd .. && rm -r "$kernel"
        on "$kernel" replay "$T/$kernel" -o "$T/again-$kernel" --expect reproduced
        cmp "$T/$kernel/run.log" "$T/again-$kernel/run.log"
        [[ ! -e $kernel ]]
    done
}

@test "a harness's pipe ends with the test, though a server stays behind" {
    script test <<<'sleep 600 >/dev/null & echo $! >server'
    on 4.18 record -o run -- ./test 2>/dev/null | cat
    kill "$(<server)"
}

@test "a hang still gets its stack" {
    run -124 on 4.18 record -o run --timeout 0.3 -- sleep 600
    run -0 refail show run --all
    assert_output_has nanosleep
}

@test "doctor says that seccomp is missing exactly where fault injection is refused" {
    local kernel wanted
    for kernel in "${KERNELS[@]}"; do
        [[ $kernel == 5.1? ]] && wanted=true || wanted=false
        on "$kernel" doctor --json >doctor.json
        assert_json ".checks[] | select(.name == \"seccomp\").allowed == $wanted" doctor.json
        run on "$kernel" record --in runs --inject fsync:error=EIO -- sync doctor.json
        if $wanted; then
            assert_output_has 'Input/output error'
        else
            assert_equal "$status" 125
            assert_output_has 'it needs Linux 5.9'
        fi
    done
}

@test "doctor names the time namespace and Landlock where they are missing" {
    on 5.4 doctor --json >doctor.json
    assert_json '[.checks[] | select(.reason and .remedy).name] | contains(["uptime", "landlock"])' doctor.json
}

@test "where calls cannot be watched, --trace warns and the test runs as ever" {
    local kernel
    for kernel in 4.18 5.4; do
        run -3 on "$kernel" record --in runs --trace -- sh -c 'cat /etc/passwd >/dev/null && exit 3'
        assert_output_has 'it needs Linux 5.9'
    done
}
