#!/usr/bin/env bats
# A replay changes nothing outside its folder, and owns up to what the sandbox does to it.
# shellcheck disable=SC2016,SC2030,SC2031

load lib/common
load lib/users

USER_ID=54321 OTHER_GROUP=54322

setup_file() {
    gcc -o "$BATS_FILE_TMPDIR/vandal" "$PROJECT/tests/lib/vandal.c"
    gcc -o "$BATS_FILE_TMPDIR/without" "$PROJECT/tests/lib/without.c" -lseccomp
}

setup() {
    public_setup
    need_namespaces
    cp "$BATS_FILE_TMPDIR/without" "$T"
    FAR=() HELPER=''
}

teardown() {
    [[ -z $HELPER ]] || kill "$HELPER" || true
    rm -rf "${FAR[@]}"
    public_teardown
}

# From here on, commands run as an ordinary user with two groups, who owns the test's files.
become_user() {
    need_root
    need_namespaces as_nobody
    chown -hR "$USER_ID:$USER_ID" "$T" "${FAR[@]}"
    CLEAN_ENV+=(setpriv --reuid "$USER_ID" --regid "$USER_ID" --groups "$OTHER_GROUP")
}

night() { run -1 refail record -o "$T/rec" "$@"; }

# assert_blocked NAME [OPTION...]: the replay is inconclusive, and blames the sandbox for NAME.
assert_blocked() {
    run -3 refail replay "$T/rec" --json "${@:2}"
    assert_json ".drift[0] | .what == \"sandbox\" and .severity == \"blocking\" and .name == \"$1\""
}

# replays_alike [OPTION...]: the replay prints just what the recorded run did.
replays_alike() {
    run -0 refail replay "$T/rec" -o "$T/out" --json "$@"
    assert_json 'all(.drift[]; .what != "sandbox")'
    diff "$T/rec/run.log" "$T/out/run.log"
}

make_ten_places() {
    local place name
    FAR=("$(mktemp -d /tmp/refail-test.XXXXXX)" "$(mktemp -d /var/tmp/refail-test.XXXXXX)"
        "$(mktemp -d /dev/shm/refail-test.XXXXXX)")
    ln -s "$T/behind-link" link-out
    REAL=("$WORK/own" "$WORK/absolute" "$T/project/beside" "$T/behind-link" "$T/home" "$T/tmp" "$T/named" "${FAR[@]}")
    # The second is a spelling that is not rewritten for a replay without a namespace.
    PLACES=own:/proc/self/root$WORK/absolute:../beside:link-out:$T/home:$T/tmp:$T/named:${FAR[0]}:${FAR[1]}:${FAR[2]}
    mkdir -p "${REAL[@]/%//full/inner}" "${REAL[@]/%//empty}"
    for place in "${REAL[@]}"; do
        for name in write replace truncate rename link delete chmod fchmod touch; do
            echo "six hours of results" >"$place/$name"
        done
    done
    cp "$BATS_FILE_TMPDIR/vandal" .
}

# Any change to a file sets its ctime. refail itself uses its cache and the temporary folder.
fingerprint() { find "${REAL[@]}" -mindepth 1 -name .cache -prune -o -printf '%p %i %m %s %C@\n'; }

vandalize() {
    local before replay=("$REFAIL" replay "$T/rec" -o "$T/out" --json --env "PLACES=$PLACES")
    night ./vandal "$T/named"
    before=$(fingerprint)

    run -0 clean "${replay[@]}"
    assert_json '.namespace and all(.drift[] | select(.severity == "blocking"); .name | startswith("/dev/shm/"))'
    assert_equal "$(<"$T/out/run.log")" 'ERROR: as every night'
    assert_equal "$(cat "$T/out/work/own/new" "$T/out/elsewhere${FAR[1]}/new" "$T/out/elsewhere${FAR[2]}/new" | xargs)" 'harm harm harm'
    assert_equal "$(fingerprint)" "$before"

    run clean "${replay[@]}" --no-trace
    assert_json '.namespace and (.watched | not)'
    assert_equal "$(fingerprint)" "$before"

    run clean "$T/without" unshare "${replay[@]}"
    assert_json '(.namespace | not) and (.faithful | not) and .drift[0].what == "sandbox"'
    assert_equal "$(<"$T/out/work/own/new")" harm
    assert_equal "$(fingerprint)" "$before"

    # Only Landlock is left, which has no say over modes and times.
    grep -qs landlock /sys/kernel/security/lsm || grep -qs ' landlock_' /proc/kallsyms || return 0
    run clean "$T/without" unshare,seccomp "${replay[@]}" --env SPARE_MODES=1
    assert_json '(.namespace or .watched or .faithful | not) and .drift[0].what == "sandbox"'
    assert_equal "$(fingerprint)" "$before"
}

@test "changes in ten places reach none of them, with and without a namespace" {
    make_ten_places
    vandalize
}

@test "nor do they for an ordinary user" {
    make_ten_places
    become_user
    vandalize
}

@test "nor does a process that cleans up when the replay ends it" {
    script t <<END
sh -c 'trap "rm -f $T/results; exit" TERM HUP; : >ready; while :; do sleep 0.05; done' >/dev/null 2>&1 &
until [ -e ready ]; do sleep 0.01; done
[ "\$HANG" ] && wait
[ "\$LEAVE" ] || kill -KILL \$!
exit 1
END
    night ./t
    touch "$T/results"
    run refail replay "$T/rec" --no-namespace --env LEAVE=1
    run refail replay "$T/rec" --no-namespace --env HANG=1 --timeout 0.5
    [[ -e $T/results ]]
}

@test "without overlays, writes still land in the replay's folder" {
    is_sanitized && skip "nothing may be preloaded before ASan"
    gcc -shared -fPIC -o "$T/no-overlays.so" "$PROJECT/tests/lib/no-overlays.c"
    mkdir "$T/far" && echo old >"$T/far/log"
    script t <<<'rm "$(mktemp /tmp/refail-test.XXXXXX)"; [ -z "$FAR" ] || echo new >>"$FAR/log"; exit 1'
    become_user
    night ./t
    CLEAN_ENV=("${CLEAN_ENV[@]}" env "LD_PRELOAD=$T/no-overlays.so")
    replays_alike --no-trace
    replays_alike --env "FAR=$T/far"
    assert_equal "$(cat "$T/far/log" "$T/out/elsewhere$T/far/log" | xargs)" 'old old new'
}

@test "a machine that can stop no write says so before the run" {
    night sh -c 'echo started >&2; exit 1'
    run -0 clean "$T/without" unshare,seccomp,landlock_create_ruleset "$REFAIL" replay "$T/rec" -v
    [[ $output == *'nothing keeps a replay'*started* ]]
}

@test "a denial names its path and its remedy, and the remedy works" {
    mkdir "$T/results" && touch "$T/results/log"
    script t <<<"echo run >>\${OUT:-$T/results}/log || exit 2; exit 1"
    night ./t
    assert_blocked "$T/results/log" --no-namespace
    assert_output_has "--allow-write $T/results/log"
    replays_alike --no-namespace --allow-write "$T/results/log"
    assert_equal "$(xargs <"$T/results/log")" 'run run'
}

@test "writes are let through by option or by refail.json, for experiments too" {
    mkdir "$T/home/count"
    script t <<<'echo >>~/count/runs; echo $$ >own; exit 1'
    night ./t
    cp own "$T/evidence"
    runs() { wc -l <"$T/home/count/runs"; }

    run -0 refail stability "$T/rec" -n 2
    assert_equal "$(runs)" 1
    run -0 refail stability "$T/rec" -n 2 --allow-write ../../home/count
    assert_equal "$(runs)" 3
    # A folder above the workspace does not open the workspace.
    run -0 refail replay "$T/rec" --allow-write "$T"
    run -0 refail replay "$T/rec" --allow-write "$T" --no-namespace
    assert_equal "$(runs)" 5
    echo '{"allow_write": ["~/count", "not/on/this/machine"]}' >refail.json
    run -0 refail replay "$T/rec"
    assert_equal "$(runs)" 6
    cmp own "$T/evidence"

    run -2 refail replay "$T/rec" --allow-write "$T/missing"
    assert_output_has "cannot reach '$T/missing'"
}

@test "without a namespace, new temporary files work and end up in the replay's folder" {
    script t <<<'cd "$(mktemp -d /tmp/refail-test.XXXXXX)" && echo 1 >a && mv a b && pwd >&2; [ "$KEEP" ] || rm -r "$PWD"; exit 1'
    night ./t
    run -0 refail replay "$T/rec" -o "$T/out" --no-namespace --env KEEP=1
    local made
    made=$(<"$T/out/run.log")
    [[ ! -e $made && -s $T/out/elsewhere$made/b ]]
}

# Each line does what an overlay, left to itself, does wrongly.
record_moves() {
    mkdir -p tree/inner logs/old "$T/far/tree" && touch tree/inner/file logs/old/log "$T/far/tree/file"
    echo built >one && ln one two
    script t <<'END'
move() { perl -e 'rename $ARGV[0], $ARGV[1] or print "$ARGV[0]: $!\n"' "$@"; }
far=${HOME%/*}/far
made=$(mktemp /tmp/refail-test.XXXXXX) && move "$made" from-tmp
move tree moved && find moved && move moved tree
move "$far/tree" "$far/moved" && ls "$far/moved" && move "$far/moved" "$far/tree"
rm -r logs && mkdir -p logs/new && echo text >logs/new/log && find logs
[ one -ef two ] && echo linked
exit 1
END
}

@test "renames, removed folders and hard links behave as they did" {
    record_moves
    night ./t
    replays_alike
    assert_json 'all(.drift[]; .name | contains("/moved") | not)'
}

@test "they do for an ordinary user too" {
    record_moves
    become_user
    night ./t
    replays_alike
}

@test "a live Unix socket, a FIFO and devices stay reachable" {
    mkdir "$T/server" && mkfifo "$T/server/fifo"
    in_background perl -MIO::Socket::UNIX -e '
        my $server = IO::Socket::UNIX->new(Local => "$ARGV[0]/socket", Listen => 1);
        open my $fifo, "+<", "$ARGV[0]/fifo";
        while (my $client = $server->accept) { print $client scalar <$fifo> }' "$T/server"
    HELPER=$!
    wait_until test -S "$T/server/socket"
    script t <<'END'
head -c 1 /dev/zero >/dev/null && echo hello >"$SERVER/fifo"
perl -MIO::Socket::UNIX -e 'print readline IO::Socket::UNIX->new("$ENV{SERVER}/socket")'
exit 1
END
    run -1 clean SERVER="$T/server" "$REFAIL" record -o "$T/rec" ./t
    assert_equal "$(<"$T/rec/run.log")" hello
    replays_alike --timeout 20
    replays_alike --timeout 20 --no-namespace
}

@test "a lock that another job holds keeps the replay out" {
    mkdir "$T/locks" && touch "$T/locks/board"
    night flock -n -E 9 "$T/locks/board" sh -c 'echo flashing; exit 1'
    exec 9<"$T/locks/board"
    flock 9
    assert_blocked "$T/locks/board" 9<&-
    assert_blocked "$T/locks/board" --no-namespace 9<&-
    exec 9<&-
    replays_alike
}

@test "so does a lock on one byte" {
    touch "$T/boards"
    script t <<'END'
exec python3 -Sc 'import fcntl, os, sys, time
fcntl.lockf(os.open(sys.argv[1], os.O_RDWR), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 3)
print("flashing", flush=True)
time.sleep(int(sys.argv[2]))
sys.exit(1)' "$@"
END
    night ./t "$T/boards" 0
    in_background ./t "$T/boards" 600 >"$T/held"
    HELPER=$!
    wait_until test -s "$T/held"
    assert_blocked "$T/boards"
}

@test "an ordinary user sees true groups, owners and inodes, and may use every group" {
    script t <<END
id -G; stat -c %u:%g /etc/passwd /tmp ~/shared kept; echo more >>~/shared; chown 0 t
touch new && chgrp $OTHER_GROUP new && cp -p new copy && stat -c %g copy
inode=\$(stat -c %i ~/old) && ln ~/old ~/link && [ \$(stat -c %i ~/link) = \$inode ] && rm ~/link
exit 1
END
    touch "$T"/home/{shared,old} kept
    become_user
    chgrp "$OTHER_GROUP" "$T/home/shared" kept
    night ./t
    replays_alike
    clean "$T/without" openat2,mount_setattr,fsopen,open_tree "$REFAIL" replay "$T/rec" --strict
}

@test "what another user owns stays out of an ordinary user's reach" {
    script t <<<'stat -c %u theirs; echo more >>theirs; touch build/new; rm -f "$TMPDIR"/left; exit 1'
    mkdir build && touch theirs "$T/tmp/left"
    become_user
    chown 0 build theirs "$T/tmp" "$T/tmp/left"
    night ./t
    assert_equal "$(grep -c 'denied\|not permitted' "$T/rec/run.log")" 3
    replays_alike
    run -0 refail replay "$T/rec" --no-namespace --strict
}

@test "a set-user-id program that runs without its privileges is blocking drift" {
    script t <<<'[ "$("$1" -u)" != 0 ]'
    become_user
    install -m 4755 /usr/bin/id "$T/id"
    [[ $(clean "$T/id" -u) == 0 ]] || skip "set-user-id programs do not work here"
    night ./t "$T/id"
    assert_blocked "$T/id"
}

@test "a write to a file whose other name was not kept is blocking drift" {
    mkdir "$T/far" && touch log && ln log "$T/far/log"
    script t <<<'[ "$WRITE" ] || exit 1; echo text >>log'
    night ./t
    assert_blocked "$WORK/log" --env WRITE=1
}

@test "a socket that the run makes is no drift" {
    script t <<<'perl -MIO::Socket::UNIX -e "IO::Socket::UNIX->new(Local => q(s))" && rm s && [ "$FIXED" ]'
    night ./t
    run -0 refail replay "$T/rec" --env FIXED=1 --expect passed
}

@test "a legacy record's writes are redirected too" {
    mkdir "$T/rec" && echo 'ERROR: lane 7' >"$T/rec/run.log" && echo "$WORK/t" >"$T/rec/cmd.args"
    script t <<<"echo text >$WORK/log && echo 'ERROR: lane 7'"
    run -0 refail replay "$T/rec" -o "$T/out"
    [[ ! -e log && -s $T/out/elsewhere$WORK/log ]]
}

@test "a replay from a folder that has been removed is refused" {
    night false
    rmdir "$WORK"
    run -2 refail replay ../../rec
    assert_output_has 'working directory has been removed'
}

# in_mounts SETUP: in a mount namespace that SETUP has prepared, records ./t and replays it.
in_mounts() {
    run clean unshare -rm sh -c "$1"' && cd "$PWD" || exit 99
        "$0" record -o "$1/rec" sh t >/dev/null 2>&1
        "$0" replay "$1/rec" -o "$1/out" --json' "$REFAIL" "$T"
}

@test "a large file stays writable above a mount, and the real one stays as it is" {
    mkdir cache && truncate -s 70M disk.img
    script t <<<'echo boot 1<>disk.img && echo 1 >cache/new && head -n 1 disk.img; exit 1'
    in_mounts 'mount -t tmpfs none cache'
    assert_json '.verdict == "reproduced"'
    assert_equal "$(<"$T/out/run.log")" boot
}

@test "it does for an ordinary user too" {
    mkdir cache && truncate -s 70M disk.img
    script t <<<'echo boot 1<>disk.img && head -n 1 disk.img; exit 1'
    become_user
    run -0 env -i unshare -m sh -c 'mount -t tmpfs none cache && { "$@" record -o "$0" ./t; "$@" replay "$0" --strict; }' \
        "$T/rec" "${CLEAN_ENV[@]}" "$REFAIL" 3>&- 4>&-
}

@test "a workspace that was read-only or noexec still is, and one that was full is drift" {
    script t <<<'echo 1 >generated.h && ./tool'
    script tool <<<'exit 0'
    local flag
    for flag in ro noexec; do
        in_mounts "mount --bind . . && mount -o remount,bind,$flag \"\$PWD\""
        assert_json '.verdict == "reproduced"'
    done
    in_mounts 'mount -t tmpfs -o size=64k none "$TMPDIR" && cp t tool "$TMPDIR" && cd "$TMPDIR" &&
        unset TMPDIR && ! cat /dev/zero >filler 2>/dev/null'
    assert_json '.verdict == "inconclusive" and .drift[0].recorded == "on a full disk"'
}
