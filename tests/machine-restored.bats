#!/usr/bin/env bats
# The facts of the recorded machine that a replay restores.
# shellcheck disable=SC2016,SC2154

load lib/common
load lib/machine

@test "a passing run records no facts" {
    refail record -o "$NIGHT" -- true 100</dev/null
    assert_json '(.host | keys) == ["kernel", "machine", "name"] and .descriptors["100"] == null' "$NIGHT/run.json"
}

@test "the CPUs online are restored" {
    echo 0-76 >"$T/online"
    passes_if '[ "$(getconf _NPROCESSORS_ONLN)" != 77 ]'
    night_on '' "mount --bind $T/online /sys/devices/system/cpu/online"
    assert_restored cpus-online
}

@test "the size of /dev/shm is restored, and why names it" {
    passes_if 'head -c 2M /dev/zero 2>/dev/null >/dev/shm/big'
    night_on '' 'mount -t tmpfs -o size=1m none /dev/shm'
    assert_restored shm
    assert_cause shm
}

@test "/etc/hosts is restored, and this host can still be found" {
    printf '127.0.0.1 localhost\n10.1.2.3\tdb db.example # the service\n10.1.2.4 builder\n' >"$T/builder"
    printf '127.0.0.1 localhost\n127.0.1.1 laptop\n' >"$T/laptop"
    script t <<'END'
getent -s files hosts "$(uname -n)" >/dev/null || exit 2
! getent -s files hosts db
END
    night_on -u "hostname builder; mount --bind $T/builder /etc/hosts"
    run -0 on_machine -u "hostname laptop; mount --bind $T/laptop /etc/hosts" "$REFAIL" replay "$NIGHT" --json
    assert_no_drift hosts
    assert_no_drift forced
}

@test "the time zone is restored, and the other zones stay as they are" {
    [[ -e /usr/share/zoneinfo/Asia/Tokyo && -e /etc/localtime ]] || skip "needs tzdata"
    [[ $(clean date +%z) != +0900 ]] || skip "this machine has that zone"
    passes_if '[ "$(date +%z)" != +0900 ]'
    night_on '' 'mount --bind /usr/share/zoneinfo/Asia/Tokyo /etc/localtime'
    assert_restored localtime
    replay_is inconclusive --no-namespace
    assert_drift localtime blocking '.recorded | startswith("JST-9")'

    passes_if '[ "$(date +%z; TZ=Etc/UTC date +%z; readlink /etc/localtime)" != "+0900
+0000
/usr/share/zoneinfo/Asia/Tokyo" ]'
    edit_night '.host.localtime |= split(" ")[0] + " /usr/share/zoneinfo/Asia/Tokyo"'
    replay_is reproduced --current
}

# Two locales in an archive and one in a folder, in $T/all; and only the first in $T/one.
make_locales() {
    [[ -d /usr/lib/locale/C.utf8 && -n $(command -v localedef) ]] || skip "needs glibc's C.utf8"
    mkdir -p "$T"/{all,one}/usr/lib/locale
    for name in aa_AA bb_BB cc_CC; do cp -r /usr/lib/locale/C.utf8 "$T/$name.utf8"; done
    localedef --prefix "$T/all" --add-to-archive "$T"/{aa_AA,bb_BB}.utf8
    localedef --prefix "$T/one" --add-to-archive "$T/aa_AA.utf8"
    mv "$T/cc_CC.utf8" "$T/all/usr/lib/locale"
    script t <<'END'
for name in aa_AA bb_BB cc_CC; do echo "$name $(LC_ALL=$name.UTF-8 locale charmap 2>/dev/null)"; done | tee seen
[ "$(grep -c UTF-8 seen)" != "$(cat count)" ]
END
}

@test "locales that the recorded machine lacked are hidden, in the archive too" {
    make_locales
    echo 1 >count
    night_on '' "mount --bind $T/one/usr/lib/locale /usr/lib/locale"
    run -0 on_machine '' "mount --bind $T/all/usr/lib/locale /usr/lib/locale" "$REFAIL" replay "$NIGHT" --strict --json
    assert_no_drift locales
}

@test "a locale that is missing here blocks if the run looks for it" {
    make_locales
    echo 3 >count
    night_on '' "mount --bind $T/all/usr/lib/locale /usr/lib/locale"
    replay_is inconclusive
    assert_drift locales blocking '.recorded == "with aa_AA.utf8 bb_BB.utf8 cc_CC.utf8"'
    script t <<<true
    replay_is passed --current
    assert_drift locales suspect
}

@test "the process id of another container is restored" {
    passes_if '[ $$ -gt 9 ] || [ $PPID = 1 ]'
    night_on '-p -f --mount-proc' :
    assert_restored pid
}

@test "on the recorded machine, a replay still sees the other processes" {
    fails_at_night 'echo ERROR: busy'
    night
    replay_is reproduced
    assert_json '.drift == []'
}

@test "a process id that cannot be had is a suspect, and the replay still runs" {
    passes_if false
    night
    edit_night '.host.pid = "99999999" | .host.pid_namespace = "another"'
    replay_is reproduced
    assert_drift pid suspect
    assert_json .namespace
}

@test "the uptime is restored, also from inside a time namespace" {
    unshare -UrT true || skip "needs time namespaces"
    passes_if '[ "$(cut -d. -f1 /proc/uptime)" -lt 400000000 ]'
    night_on '-T -f --boottime 400000000 --monotonic 400000000' :
    assert_restored uptime
    run -0 on_machine '-T -f --boottime 1000' : "$REFAIL" replay "$NIGHT" --json
    assert_no_drift uptime
}

@test "root is restored for an ordinary user, with the recorded capabilities" {
    passes_if '! { [ "$(id -u)" = 0 ] && : >locked && chmod 0 locked && cat locked && rm locked; }'
    run -1 clean unshare -Ur "$REFAIL" record -o "$NIGHT" -- ./t
    as_user() { clean unshare -U --map-user=1234 --map-group=1234 "$REFAIL" "$@"; }
    ((EUID != 0)) || {
        chmod a+x "$BATS_RUN_TMPDIR"
        cp "$REFAIL" "$T/refail"
        chown -R 1234:1234 "$T"
        as_user() { clean setpriv --reuid 1234 --regid 1234 --clear-groups "$T/refail" "$@"; }
    }
    run -0 as_user replay "$NIGHT" --json
    assert_no_drift user
    assert_no_drift capabilities
    run -1 as_user replay "$NIGHT" --json --no-namespace
    assert_drift user suspect
    run -0 as_user why "$NIGHT" --json </dev/null
    assert_json 'any(.causes[]; .factor == "user")'
}

@test "a descriptor of any number is restored, and why names it" {
    passes_if '[ ! -e /dev/fd/700 ]'
    night 700</dev/null
    run -0 clean bash -c 'ulimit -Sn 256; exec "$@"' - "$REFAIL" replay "$NIGHT"
    assert_cause descriptor
    run -3 clean bash -c 'ulimit -n 256; exec "$@"' - "$REFAIL" replay "$NIGHT" --json
    assert_drift descriptor blocking '.name == "700"'
}

@test "why names a descriptor that only the passing side has" {
    passes_if '[ -e /dev/fd/24 ]'
    night
    assert_cause descriptor 24</dev/null
}

@test "why names the controlling terminal" {
    passes_if '! (: </dev/tty) 2>/dev/null'
    run -1 clean bash "$PROJECT/tests/lib/on-terminal.bash" sh -c 'exec "$@" </dev/null >/dev/null 2>&1' - \
        "$REFAIL" record -o "$NIGHT" ./t
    run -0 clean setsid -w "$REFAIL" why "$NIGHT" --json </dev/null
    assert_json '[.causes[] | [.factor, .name]] == [["terminal", "tty"]]'
}

@test "the host name is tried second, and the report says that it was needed" {
    passes_if '[ "$(uname -n)" != farm12 ]'
    night_on -u 'hostname farm12'
    replay_is reproduced -o "$T/out"
    assert_json '[.drift[] | select(.what == "forced") | .name] == ["hostname"]'
    assert_json 'any(.notes[]; test("needs the recorded host name:"))'
    run -0 refail stability "$T/out" -n 2
    replay_is passed --machine here
    replay_is passed --allow-write "$T/home"
    replay_is reproduced --machine exact
    script t <<<true
    replay_is passed --current
    assert_no_drift forced
}

@test "the clock is tried second, and timed waits keep their length" {
    program t -pthread <<'END'
#include <pthread.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
int main(int argc, char **argv)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    struct timespec deadline;
    struct timeval now;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += 20000000;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    pthread_mutex_lock(&lock);
    while (!pthread_cond_timedwait(&never, &lock, &deadline)) {}
    gettimeofday(&now, NULL);
    if (now.tv_sec * 1000000 + now.tv_usec < deadline.tv_sec * 1000000 + deadline.tv_nsec / 1000)
        return 2;
    return (argc > 1 || time(NULL) < 1100000000) && puts("TEST FAILED: old");
}
END
    run refail record -o "$NIGHT" -- ./t old
    sed -i '$d' "$NIGHT/cmd.args"
    sed -i -E 's/("started_ns": *)[0-9]+/\11000000000000000000/' "$NIGHT/run.json"
    replay_is reproduced
    assert_json '[.drift[] | select(.what == "forced") | [.name, .replayed]] == [["clock", "2001-09-09T01:46:40Z"]]'
}

@test "the process id and host name that release 1 fixed are still forced" {
    passes_if '[ "$$ $(uname -n)" != "4321 farm12" ]'
    run -0 refail record -o "$NIGHT" --keep always -- ./t
    edit_night '.pinned = {pid: "4321", hostname: "farm12"}'
    replay_is different
}

@test "damaged facts do not stop a replay" {
    passes_if false
    night
    edit_night '.host |= with_entries(.value = "-1e999 ../x;") | .forced = {pid: "x", clock: "-9"}'
    replay_is reproduced
    edit_night '.host |= with_entries(.value = "") | .forced = 7'
    replay_is reproduced
}

@test "doctor lists what restoring needs" {
    run -0 refail doctor --json
    assert_json '["mounts", "root", "pid", "uptime", "hostname"] - [.checks[].name] == []'
}
