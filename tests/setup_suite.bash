# Bats runs this once, before any test.
# shellcheck shell=bash

# A record notes every open descriptor. Those of whoever started bats must not reach the tests.
setup_suite() {
    local fd
    for fd in $(command ls /proc/self/fd); do
        if ((fd > 4)) && [[ -e /proc/$$/fd/$fd ]]; then
            exec {fd}>&-
        fi
    done
}
