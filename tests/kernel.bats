#!/usr/bin/env bats
# Kernel reports, ConSan and Waitcheck, beyond what the labelled logs cover.

load lib/common

DATA=$PROJECT/tests/data/kernel
LAB=$PROJECT/tests/data/logs/kernel
HOOK='[rocjitsu-dbi-hooks] ConSan'

# One row for each finding, as in expected.tsv.
rows() {
    refail findings --json "$1" | jq -r --arg log "${1##*/}" '.findings[] | [$log, .kind, .type,
        .function // "-", ([.stacks[].role] | join(",") | if . == "" then "-" else . end)]
        + [.damage // empty] | @tsv'
}

without_callers() { sed -E 's/\[ *[TC][0-9]+\]//' "$1"; }

# race READER FIRST SECOND [KIND]
race() {
    echo "$HOOK MOI auto replay diagnostic reader=$1 kind=${4:-1} code_object=fnv1a64:$1" \
        "first_inst=$2 second_inst=$3 first_kind=2 second_kind=1"
}

@test "each kind of report, on each architecture, names its guilty function" {
    local log
    for log in "$DATA"/*.log; do rows "$log"; done | LC_ALL=C sort >got.tsv
    LC_ALL=C sort "$DATA/expected.tsv" | diff - got.tsv
}

@test "lines that only look like a report are none" {
    run -0 refail findings --json "$DATA/look-alikes.log"
    assert_json '.findings == []'
}

@test "every first line of the table is found by itself" {
    local type line
    while IFS='|' read -r type line; do
        printf '[    1.000000] %s\n' "$line" >one.log
        run -0 refail findings --json one.log
        assert_json ".findings[0] | .type == \"$type\" and .failure"
    done <<'EOF'
invalid-access|BUG: KASAN: invalid-access
array-index-out-of-bounds|UBSAN: array-index-out-of-bounds in fs/a.c:12:9
undefined-behaviour|UBSAN: Undefined behaviour in fs/a.c:12:9
null-ptr-deref|BUG: unable to handle kernel NULL pointer dereference at 0000000000000008
null-ptr-deref|BUG: Kernel NULL pointer dereference on read at 0x00000008
page-fault|BUG: unable to handle page fault for address: ffffed1000000000
page-fault|BUG: unable to handle kernel paging request at ffffed1000000000
page-fault|BUG: Unable to handle kernel data access on read at 0xc00c000100000000
kernel-bug|Kernel BUG at ffffffff81000000 [verbose debug info unavailable]
stack-overflow|BUG: TASK stack guard page was hit at ffffc90000000ff8
stack-overflow|Insufficient stack space to handle exception!
divide-error|divide error: 0000 [#1] SMP
divide-error|Oops: divide error: 0000 [#2] SMP
undefined-instruction|Internal error: Oops - Undefined instruction: 0000000002000000 [#1] SMP
oops|Oops: 0002 [#1] SMP
oops|Oops: 0038 ilc:2 [#1] SMP
oops|Oops[#1]:
addressing-exception|addressing exception: 0005 ilc:2 [#1] SMP
kernel-bug-detected|Kernel bug detected[#1]:
double-fault|PANIC: double fault, error_code: 0x0
warning|WARNING: at fs/a.c:12 widget_put+0x21/0x40()
circular-locking|[ INFO: possible circular locking dependency detected ]
bad-unlock-balance|[ BUG: bad unlock balance detected! ]
scheduling-while-atomic|BUG: scheduling while atomic: ctl/91/0x00000002
bad-spinlock|BUG: spinlock bad magic on CPU#0, ctl/91
bad-rwlock|BUG: rwlock wrong owner on CPU#0, ctl/91, ffff888000000000
preemptible-cpu-access|BUG: using smp_processor_id() in preemptible [00000000] code: ctl/91
preemptible-cpu-access|BUG: using __this_cpu_read() in preemptible [00000000] code: ctl/91
bad-page|BUG: Bad page state in process ctl  pfn:1a2b3
workqueue-leaked-lock|BUG: workqueue leaked lock or atomic: kworker/0:1/0x00000000/9
slab-corruption|BUG kmalloc-64 (Not tainted): Poison overwritten
slab-corruption|BUG kmalloc-64 (Tainted: G    B             ): Right Redzone overwritten
recursive-locking|WARNING: possible recursive locking detected
irq-lock-inversion|WARNING: possible irq lock inversion dependency detected
irq-lock-order|WARNING: SOFTIRQ-safe -> SOFTIRQ-unsafe lock order detected
inconsistent-lock-state|WARNING: inconsistent lock state
bad-unlock-balance|WARNING: bad unlock balance detected!
held-lock-freed|WARNING: held lock freed!
suspicious-rcu-usage|WARNING: suspicious RCU usage
locks-still-held|WARNING: ctl/91 still has locks held!
locks-still-held|WARNING: lock held when returning to user space!
invalid-wait-context|[ BUG: Invalid wait context ]
non-static-key|INFO: trying to register non-static key.
hung-task|INFO: task ctl:91 blocked in I/O wait for more than 120 seconds.
hard-lockup|watchdog: CPU3: Watchdog detected hard LOCKUP on cpu 3
workqueue-lockup|BUG: workqueue lockup - pool cpus=0 node=0 flags=0x0 nice=0 stuck for 58s!
rcu-stall|rcu: INFO: rcu_preempt detected expedited stalls on CPUs/tasks: { 1-.... } 21 jiffies
EOF
}

@test "a frame whose line decode_stacktrace.sh could not find is kept" {
    printf '%s\n' 'BUG: scheduling while atomic: ctl/91/0x00000002' 'Call Trace:' \
        'widget_flush (drivers/widget.c:?)' 'widget_ioctl (drivers/widget.h:? drivers/widget.c:80)' >decoded.log
    run -0 refail findings --json decoded.log
    assert_json '.findings[0].stacks[0].frames | map([.function, .line]) ==
        [["widget_flush", null], ["widget_ioctl", 80]]'
}

@test "a crash is tied to its own task's fault, not to the latest" {
    run -0 refail findings --json "$LAB/interleave-warning.1.log"
    assert_json '.findings[2].after_fault | .function == "demo_table_grow" and .same_task'
    assert_json '[.findings[].followed_by.kind] == [null, "warning", null]'
    run -0 refail findings "$LAB/interleave-warning.1.log"
    assert_output_has 'after failslab was injected in demo_table_grow (line 4, the same task)'
}

@test "without caller ids, each fault still gets its own stack" {
    without_callers "$LAB/interleave.1.log" >mixed.log
    assert_equal "$(rows mixed.log | cut -f 2-)" "$(rows "$LAB/interleave.1.log" | cut -f 2-)"
}

@test "without caller ids, reports whose frames mix say so" {
    without_callers "$LAB/interleave-warning.1.log" >mixed.log
    run -0 refail findings --json mixed.log
    assert_json '[.findings[].function] == ["demo_read_config", "demo_table_grow", "demo_table_grow"]'
    assert_json '[.findings[].damage | . != null] == [true, false, true]'
}

@test "a fault without a stack does not take the next report's" {
    { head -n 3 "$LAB/no-stack.1.log" && cat "$DATA/look-alikes.log"; } >both.log
    without_callers both.log >bare.log
    assert_equal "$(rows bare.log | cut -f 2-)" $'fault-injection\tfailslab\t-\t-'
}

@test "a fault whose header the console level hid is known by its stack" {
    grep -v '^<5>' "$LAB/levels.1.log" >quiet.log
    run -0 refail findings --json quiet.log
    assert_json '.findings[0] | .type == "failslab" and .function == "demo_queue_setup"'
    assert_json '.findings[0].damage | test("first lines are missing")'
}

@test "two calls of one wrapper are two injection sites" {
    sed 's/widget_ioctl+0xc0/widget_ioctl+0xf4/' "$DATA/arm64-fault.log" >other.log
    cat "$DATA/arm64-fault.log" other.log "$DATA/arm64-fault.log" >three.log
    run -0 refail findings --json three.log
    assert_json '[.findings[].count] == [2, 1]'
}

@test "a report that is cut at any line says so, and blames no other function" {
    local log=$LAB/use-after-free.1.log first last end
    first=$(grep -n 'BUG: KASAN' "$log" | cut -d: -f1)
    last=$(grep -n '=====' "$log" | tail -n 1 | cut -d: -f1)
    for ((end = first; end < last; end++)); do
        head -n "$end" "$log" >cut.log
        refail findings --json cut.log
    done >all.json
    jq -se 'length > 50 and all(.findings[1]
        | .function == "demo_queue_open" and (.damage | startswith("cut off")))' all.json
}

@test "broken frames and dropped messages are named as the damage" {
    sed 's|demo_ioctl+0x9a/0xf3|demo_ioctl+0x9a/0[ 3.1] eth0: up|' "$LAB/warning.1.log" >broken.log
    run -0 refail findings --json broken.log
    assert_json '.findings[1].damage | test("^garbled: line [0-9]+ is a broken frame")'
    sed '/Call trace:/a ** 7 printk messages dropped **' "$DATA/arm64-oops.log" >dropped.log
    run -0 refail findings --json dropped.log
    assert_json '.findings[0].damage | test("dropped messages")'
}

@test "a stall is the same at another instruction, and a crash is not" {
    sed 's/widget_spin+0x14/widget_spin+0x1c/' "$DATA/soft-lockup.log" >stall.log
    run -0 refail diff "$DATA/soft-lockup.log" stall.log
    sed 's/widget_submit+0x2c/widget_submit+0x40/' "$DATA/arm64-oops.log" >oops.log
    run -1 refail diff "$DATA/arm64-oops.log" oops.log
}

@test "a kernel's race is the same from either side" {
    sed 's/widget_send+0x88.0x330/@/; s/widget_poll+0x21.0x90/widget_send+0x88\/0x330/
        s/@/widget_poll+0x21\/0x90/; s/vfs_write+0x2a0.0x7d0/@/
        s/call_timer_fn+0x3a.0x220/vfs_write+0x2a0\/0x7d0/; s/@/call_timer_fn+0x3a\/0x220/' \
        "$DATA/kcsan.log" >swapped.log
    run -0 refail diff "$DATA/kcsan.log" swapped.log
}

@test "a ConSan race is its kernel and its two offsets, in either order" {
    { race 7 0x10 0x34 && echo "$HOOK kernel reader=7 name=_Z4scanPf"; } >a.log
    { echo "$HOOK kernel reader=9 name=_Z4scanPf" && race 9 0x10 0x34 |
        sed 's/first_/x_/g; s/second_/first_/g; s/x_/second_/g'; } >same.log
    sed 's/0x34/0x38/' a.log >offset.log
    sed 's/_Z4scanPf/_Z4sortPf/' a.log >kernel.log
    run -0 refail findings --json a.log
    assert_json '.findings[0] | .function == "_Z4scanPf" and (.title | contains("scan(float*)"))'
    run -0 refail diff a.log same.log
    run -1 refail diff a.log offset.log
    run -1 refail diff a.log kernel.log
}

@test "ConSan leaves an ambiguous kernel unnamed, and keeps processes apart" {
    local verdict="$HOOK analysis verdict analysis_complete=true"
    {
        echo "$HOOK kernel reader=7 name=one" && race 7 0x10 0x34 && echo "$verdict"
        echo "$HOOK kernel reader=7 name=two" && race 7 0x10 0x34 | sed 's/a64:7/a64:1/'
        echo "$verdict"
        printf '%s kernel reader=8 name=%s\n' "$HOOK" three "$HOOK" four
        race 8 0x10 0x34 && race 9 0x10 0x34
    } >run.log
    run -0 refail findings --json run.log
    assert_json '[.findings[].function] == ["one", "two", null, null]'
}

@test "conflicts that ConSan counts but does not list are a finding" {
    { race 7 0x10 0x34 && echo "$HOOK MOI auto replay reader=7 diagnostics=5 conflict=true"; } >run.log
    run -0 refail findings --json run.log
    assert_json '[.findings[] | [.count, .damage != null]] == [[1, false], [4, true]]'
}

@test "ConSan's overloaded kernels are two sites, and a kernel is known by its code object too" {
    { echo "$HOOK kernel reader=7 name=_Z4scanPf" && race 7 0x10 0x34; } >float.log
    { echo "$HOOK kernel reader=9 name=_Z4scanPi" && race 9 0x10 0x34; } >int.log
    race 7 0x10 0x34 >unnamed.log
    cat float.log int.log >both.log
    run -0 refail findings --json both.log
    assert_json '[.findings[].function] == ["_Z4scanPf", "_Z4scanPi"]'
    run -1 refail diff float.log int.log
    run -0 refail diff float.log unnamed.log
}

@test "a ConSan summary is held against its own reader's records, before or after it" {
    {
        race 7 0x10 0x34 && echo "$HOOK MOI auto replay reader=7 diagnostics=1"
        echo "$HOOK MOI auto replay reader=8 diagnostics=1" && race 7 0x10 0x34 | sed 's/reader=7/reader=8/'
        echo "$HOOK MOI auto report reader=9 sampled_conflicts=0 sampled_immediate_conflicts=3"
    } >run.log
    run -0 refail findings --json run.log
    assert_json '[.findings[] | [.type, .count]] == [["record_replay_conflict", 2], ["sampled_conflict", 3]]'
}

@test "an incomplete ConSan analysis is no finding, but a warning" {
    echo "$HOOK analysis verdict applicable=true analysis_complete=false" >run.log
    run -0 --separate-stderr refail findings --json run.log
    assert_json '.findings == [] and (.warnings[0] | test("incomplete"))'
}

@test "KASAN's message keeps the whole sentence that places the address" {
    run -0 refail findings --json "$PROJECT/tests/data/logs/kernel/use-after-free.1.log"
    assert_json '.findings[] | select(.kind == "kasan") | .message | test("inside of\\s+16-byte region")'
}

@test "today's ConSan, SuperCollider and Waitcheck are read" {
    cat >race.log <<END
$HOOK auto report reader=7 code_object=fnv1a64:31 conflicts=1 immediate_conflicts=0
$HOOK conflict reader=7 first_kind=2 second_kind=1 code_object=fnv1a64:31 first_instruction=0x5c second_instruction=0x28
$HOOK auto report reader=8 conflicts=0 immediate_conflicts=0
$HOOK SC auto report reader=9 outcome=complete marker=0 mismatch=false
$HOOK SC auto report reader=10 outcome=complete marker=1 mismatch=true
rocjitsu-waitcheck: omitted 3 diagnostic(s) after limit
END
    run --separate-stderr -0 refail findings --json race.log
    assert_json '.findings | map([.type, .offsets // [], .damage]) ==
        [["sampled_conflict", ["0x28", "0x5c"], null], ["supercollider_mismatch", [], null]]'
    assert_json '.warnings[0] | test("more hazards")'
}

@test "a trap's line is read behind a program's unfinished one" {
    echo 'che[   47.776245] general protection fault, probably for address 0x1: 0000 [#1] SMP' >a.log
    run -0 refail findings --json a.log
    assert_json '.findings[0].type == "general-protection-fault"'
}

@test "an allocation that was made to fail is no failure" {
    { sed '1,/<TASK>/!d; s/name fail_function/name fail_page_alloc/' "$DATA/fault-wrappers.log" &&
        printf '[   39.9]  %s\n' should_fail_ex+0x1/0x9 spool_open+0x4/0x9 '</TASK>' | sed 's/39.9/39.900000/' &&
        cat "$DATA/allocation-failure.log"; } >a.log
    run -0 refail findings --json a.log
    assert_json '(.failed | not) and (.findings | length) == 2'
}
