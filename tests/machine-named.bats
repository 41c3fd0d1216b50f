#!/usr/bin/env bats
# The facts of the recorded machine that a replay can only name.
# shellcheck disable=SC2016,SC2154

load lib/common
load lib/machine

# cgroup FILE=TEXT...: set-up for a machine whose root cgroup has these files.
cgroup() {
    local file setup='mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir memory pids cpu'
    for file; do setup+="; printf '${file#*=}\n' >${file%%=*}"; done
    echo "$setup; cd $WORK"
}

@test "other CPU flags block only after SIGILL" {
    grep -q '^flags' /proc/cpuinfo || skip "needs x86"
    sed '/^flags/s/$/ madeup512/' /proc/cpuinfo >"$T/cpuinfo"
    script t <<<'! grep -q madeup512 /proc/cpuinfo || { sh -c "kill -ILL \$\$"; exit 1; }'
    night_on '' "mount --bind $T/cpuinfo /proc/cpuinfo"
    replay_is inconclusive
    assert_drift cpu-flags blocking '.recorded == "with madeup512"'
    passes_if '! grep -q madeup512 /proc/cpuinfo'
    night_on '' "mount --bind $T/cpuinfo /proc/cpuinfo"
    replay_is passed
    assert_drift cpu-flags suspect
}

@test "a SIGKILL blocks, unless it ended a hang" {
    fails_at_night 'kill -KILL $$'
    night
    replay_is reproduced
    assert_no_drift kill
    morning
    edit_night '.duration = 0.001'
    replay_is inconclusive
    assert_drift kill blocking
    edit_night '.duration = 600'
    replay_is passed
    assert_drift kill suspect
}

@test "cgroup limits and their hits are read in both versions" {
    passes_if false
    night_on '' "$(cgroup memory.max=1048576 'memory.events=oom 3\noom_kill 2' pids.max=max \
        'cpu.max=50000 100000' 'cpu.stat=nr_periods 9\nnr_throttled 7')"
    assert_json '.host | [.cgroup_memory, .cgroup_memory_hits, .cgroup_pids, .cgroup_cpu, .cgroup_cpu_hits]
        == ["1048576", "2", "none", "0.5", "7"]' "$NIGHT/run.json"
    night_on '' "$(cgroup memory/memory.limit_in_bytes=9223372036854771712 pids/pids.max=20 \
        'pids/pids.events=max 4' cpu/cpu.cfs_quota_us=200000 cpu/cpu.cfs_period_us=100000)"
    assert_json '.host | [.cgroup_memory, .cgroup_pids, .cgroup_pids_hits, .cgroup_cpu]
        == ["none", "20", "4", "2"]' "$NIGHT/run.json"
}

@test "a cgroup limit blocks if the run hit it" {
    passes_if '[ "$(cat /sys/fs/cgroup/pids.max 2>/dev/null)" != 20 ]'
    night_on '' "$(cgroup pids.max=20 memory.max=99000000000 'memory.events=oom_kill 1')"
    replay_is passed
    assert_drift cgroup suspect '.name == "cgroup_pids"'
    assert_drift cgroup-hit suspect '.name == "memory"'
    night_on '' "$(cgroup pids.max=20 'pids.events=max 1' memory.max=4096 'memory.events=oom_kill 1')"
    replay_is inconclusive
    assert_drift cgroup-hit blocking '.name == "pids"'
    assert_drift cgroup-hit blocking '.name == "memory"'
}

@test "a seccomp filter is named, and blocks if the failure shows a refusal" {
    program "$T/container" <<'END'
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    struct sock_filter rules[] = { { BPF_LD | BPF_W | BPF_ABS }, { BPF_JMP | BPF_JEQ, 0, 1, SYS_ioprio_set },
        { BPF_RET, .k = SECCOMP_RET_ERRNO | EPERM }, { BPF_RET, .k = SECCOMP_RET_ALLOW } };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }) || execv(argv[1], argv + 1);
}
END
    passes_if 'ionice -c3 true 2>/dev/null'
    run -1 clean "$T/container" "$REFAIL" record -o "$NIGHT" ./t
    replay_is passed
    assert_drift seccomp suspect
    passes_if 'ionice -c3 true'
    run -1 clean "$T/container" "$REFAIL" record -o "$NIGHT" ./t
    replay_is inconclusive
    assert_drift seccomp blocking
}

@test "a kernel setting is named" {
    passes_if '[ "$(cat /proc/sys/net/core/somaxconn)" != 7 ]'
    night_on -n 'echo 7 >/proc/sys/net/core/somaxconn'
    replay_is passed
    assert_drift kernel suspect '.name == "somaxconn" and .recorded == "7"'
}

@test "a run that waited for a CPU is told from one that slept" {
    fails_at_night :
    night
    morning
    edit_night '.duration = 600 | .host.load = "0" | .rusage += {waits: 2, preemptions: 90}'
    replay_is passed
    assert_drift load suspect
    edit_night '.rusage += {waits: 90, preemptions: 2}'
    replay_is passed
    assert_no_drift load
    edit_night '.host.load = "9000"'
    replay_is passed
    assert_drift load suspect
}

@test "randomness is named, but not what glibc draws for itself" {
    program draw <<<'#include <sys/random.h>
int main(void) { char key[16]; return getrandom(key, sizeof key, 0) < 0; }'
    fails_at_night : 'ls >/dev/null; [ -z "$DRAW" ] || { ./draw; head -c1 /dev/urandom >/dev/null; }'
    night
    morning
    replay_is passed
    assert_no_drift random
    replay_is passed --env DRAW=1
    assert_json '[.drift[] | select(.what == "random") | .name] == ["/dev/urandom", "getrandom"]'
}

@test "neighbours overlap in time, and share a folder or a port" {
    program listens <<<'#include <netinet/in.h>
int main(void) { struct sockaddr_in a = { AF_INET, htons(47113) }; bind(-1, (void *)&a, sizeof a); }'
    refail record -o "$T/runs/earlier" true
    fails_at_night "$REFAIL record -o $T/runs/beside true; cd ..
        $REFAIL record -o $T/runs/server true --port=47113; $REFAIL record -o $T/runs/far true" \
        '[ -z "$LISTEN" ] || ./listens'
    night
    morning
    refail record -o "$T/runs/later" true
    neighbours='[.drift[] | select(.what == "neighbour") | "\(.name): \(.recorded)"]'
    replay_is passed
    assert_json "$neighbours"' == ["beside: shared the working directory"]'
    replay_is passed --env LISTEN=1
    assert_json "$neighbours"' | sort == ["beside: shared the working directory",
        "far: may have shared port 47113", "server: shared port 47113"]'
}

@test "a real fix is passed on quite another machine, with the suspects in one line" {
    (($(nproc) > 1)) || skip "needs two CPUs"
    passes_if 'date >/dev/null; grep -q good input'
    echo bad >input
    night_on '-u -n -p -f --mount-proc' "hostname runner-7; echo 7 >/proc/sys/net/core/somaxconn
        mount -t tmpfs -o size=64m none /dev/shm; $(cgroup memory.max=8000000000 pids.max=500)"
    edit_night '.host += {kernel: "5.4.0-ci", cpu: "Cloud CPU", cpu_flags: "fpu", seccomp: "9 filters",
        memory: "999000000000000", cpus_online: "0-999"} | .cpus = "0-999"'
    echo good >input
    run -0 refail replay "$NIGHT" --current --expect passed
    assert_equal "$(grep -c suspect <<<"$output")" 1
    assert_output_has 'CPUs, a seccomp filter, cgroup limits,'
    passes_if 'nproc'
    replay_is inconclusive --current
    assert_drift cpus blocking
}

@test "stability allows for a rare flake" {
    fails_at_night : 'head -c1 /dev/urandom >/dev/null'
    night
    morning
    run -1 --separate-stderr refail stability "$NIGHT" -n 5 --json
    assert_json '.records[0].conclusion | test("rare flake.*43%") and test("random")'
}
