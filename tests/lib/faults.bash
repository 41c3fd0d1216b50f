# For tests that disturb refail at a chosen system call. Load it after common.
# shellcheck shell=bash disable=SC2154

# For setup_file.
build_signal_at() { gcc -o "$BATS_FILE_TMPDIR/signal-at" "$PROJECT/tests/lib/signal-at.c"; }

# signal_at N SIGNAL COMMAND...: see signal-at.c. LeakSanitizer cannot work under ptrace.
signal_at() {
    clean ASAN_OPTIONS=detect_leaks=0 "CALLS=$T/calls" "$BATS_FILE_TMPDIR/signal-at" "$@"
}

# moments COUNT: that many of the last command's system calls, one from each stretch of them.
moments() {
    awk -v count="$1" '{
        srand(1)
        for (i = 0; i < count; i++) print 1 + int((i + rand()) * $1 / count)
    }' "$T/calls"
}

# Makes descriptor 8 a pipe whose reader has gone.
open_unread_pipe() {
    [[ -p $T/pipe ]] || mkfifo "$T/pipe"
    exec 7<>"$T/pipe"
    exec 8>"$T/pipe" 7<&-
}

# The temporary files and the mounts under the test's folder.
leftovers() {
    find "$T" \( -path "$T/tmp/*" -o -name '*.tmp' -o -name '.refail-*' \) -prune -print
    grep -F "$T" /proc/self/mountinfo || true
}

# assert_no_leftovers OCCASION
assert_no_leftovers() {
    local found
    found=$(leftovers)
    [[ -z $found ]] || fail "left behind by $1:" "$found"
}
