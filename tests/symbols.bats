#!/usr/bin/env bats
# Source lines for frames that have only an offset.

load lib/common

# The overflow is on line 3, inlined at line 6.
overflow_source() {
    cat <<'EOF'
#include <stdlib.h>
static inline __attribute__((always_inline)) void poke(char *row, int at) {
    row[at] = 1;
}
__attribute__((noinline)) void fill_row(char *row, int at) {
    poke(row, at);
}
int main(int argc, char **argv) { fill_row(malloc(8), argc + 7); }
EOF
}

# build COMPILER [FLAG...]: makes ./prog
build() {
    [[ -e prog.c ]] || overflow_source >prog.c
    "$1" -g -O0 -fsanitize=address -o prog prog.c "${@:2}"
}

rebuild_with_lines_moved() {
    { printf '\n\nint added(void) { return 1; }\n' && overflow_source; } >prog.c
    build "$1"
}

crash() { clean ASAN_OPTIONS=symbolize=0 ./prog 2>"$1" || true; }

record_crash() { clean ASAN_OPTIONS=symbolize=0 "$REFAIL" record -o "$T/run" "$@" ./prog &>/dev/null || true; }

assert_resolved() {
    assert_json '.findings[0] | .function == "poke" and .line == 3 and (.file | endswith("/prog.c"))'
    assert_json '.findings[0].stacks[0].frames[:2] | map([.function, .line, .inlined])
        == [["poke", 3, true], ["fill_row", 6, null]]'
}

assert_unresolved() { assert_json '.findings[0] | .line == null and .function == null'; }

# A stand-in for a kernel or a module: the symbolizer reads only its symbols and its DWARF.
kernel_source() {
    cat <<'EOF'
const char linux_banner[] = "Linux version 6.1.0 (a@b) (cc) #4 SMP\n";
extern void kfree(void *);
static inline __attribute__((always_inline)) void widget_drop(void *p) {
    kfree(p);
}
void widget_close(void *p) {
    widget_drop(p);
    kfree(0);
}
void widget_last(void) {}
EOF
}

build_vmlinux() {
    { kernel_source && echo 'void kfree(void *p) {}'; } >widget.c
    gcc -g -nostdlib -static -Wl,-e,widget_last -o vmlinux widget.c
}

# kernel_log ELF [SUFFIX] [RELEASE]: a report whose frame is the return from kfree.
kernel_log() {
    local start size after_call
    read -r start size < <(nm -S "$1" | awk '$4 == "widget_close" { print $1, $2 }')
    after_call=$(objdump --disassemble=widget_close --no-show-raw-insn "$1" |
        grep -E -A 1 '\s(call|bl)q?\s' | sed -n 2p | cut -d: -f1 | tr -d ' ')
    echo 'BUG: sleeping function called from invalid context at mm/slub.c:1'
    echo "CPU: 0 PID: 1 Comm: init Not tainted ${3:-6.1.0 #4}"
    printf 'Call Trace:\n <TASK>\n widget_close+0x%x/0x%x%s\n </TASK>\n' \
        $((0x$after_call - 0x$start)) $((0x$size)) "${2:-}"
}

assert_kernel_resolved() {
    assert_json '.findings[0] | .function == "widget_close" and .line == 7'
    assert_json '.findings[0].stacks[0].frames | map([.function, .line])
        == [["widget_drop", 4], ["widget_close", 7]]'
}

@test "a record's kept binary gives the lines after the program is rebuilt" {
    build gcc
    record_crash
    rebuild_with_lines_moved gcc
    run -0 refail findings --json "$T/run"
    assert_resolved
}

@test "a program that was not kept is used only while it is unchanged" {
    build gcc
    record_crash --keep never
    run -0 refail findings --json "$T/run"
    assert_resolved
    rebuild_with_lines_moved gcc
    run -0 --separate-stderr refail findings --json "$T/run"
    assert_unresolved
    assert_json '.warnings[0] | test("another build")'
}

@test "a stripped program gets its lines from a debug file with its build id" {
    build gcc
    mkdir "$T/debug"
    objcopy --only-keep-debug prog "$T/debug/any-name.debug"
    strip prog
    record_crash
    run -0 refail findings --json "$T/run"
    assert_unresolved
    run -0 refail findings --json "$T/run" --symbols "$T/debug"
    assert_resolved
}

@test "a debug link is followed from where the program was, not from its copy" {
    build gcc
    objcopy --only-keep-debug prog prog.debug
    objcopy --strip-all --add-gnu-debuglink=prog.debug prog
    record_crash
    rm prog
    run -0 refail findings --json "$T/run"
    assert_resolved
}

@test "a bare log with a build id finds the program in place, and refuses another build" {
    build clang
    crash run.log
    run -0 refail findings --json run.log
    assert_resolved
    rebuild_with_lines_moved clang
    run -0 --separate-stderr refail findings --json run.log --symbols prog
    assert_unresolved
    assert_json '.warnings[0] | test("prog is another build")'
}

@test "a bare log without a build id gets lines only from a file that the user names" {
    build gcc
    crash run.log
    sed -i 's/ (BuildId: .*//' run.log
    run -0 refail findings --json run.log
    assert_unresolved
    run -0 --separate-stderr refail findings --json run.log --symbols prog
    assert_resolved
    assert_json '.warnings[0] | test("no build id")'
}

@test "fixed addresses, split DWARF and DWARF 4 resolve too" {
    local flag
    for flag in -no-pie -gsplit-dwarf -gdwarf-4; do
        build gcc "$flag"
        crash run.log
        run -0 --separate-stderr refail findings --json run.log --symbols .
        assert_resolved
    done
}

@test "C++ names come with their namespaces, also inside a lambda" {
    cat >prog.cc <<'EOF'
namespace grid {
template <class T> struct Row {
    static void fill(T *cells) {
        [&] { cells[8] = 1; }();
    }
};
}
int main() { grid::Row<char>::fill(new char[8]); }
EOF
    g++ -g -fsanitize=address -o prog prog.cc
    crash run.log
    run -0 --separate-stderr refail findings --json run.log --symbols prog
    assert_json '.findings[0].stacks[0].frames | .[0].line == 4
        and (.[0].function | contains("lambda")) and .[1].function == "grid::Row<char>::fill"'
}

@test "gcc's report with names is the same as its report with only offsets" {
    cat >prog.c <<'EOF'
#include <stdlib.h>
int main(int argc, char **argv) {
    char *name = malloc(4);
    if (argc > 1)
        name[5] = 1;
    name[4] = 1;
}
EOF
    gcc -g -fsanitize=address -o prog prog.c
    clean ./prog 2>named.log || true
    clean ASAN_OPTIONS=symbolize=0 ./prog 2>bare.log || true
    clean ASAN_OPTIONS=symbolize=0 ./prog again 2>other.log || true
    run -0 refail diff named.log bare.log
    run -1 refail diff named.log other.log
}

@test "symbols on one side only leave a failure the same, and another one different" {
    cat >prog.c <<'EOF'
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    char *name = malloc(4);
    if (argc > 1)
        strcpy(name, argv[0]);
    strcpy(name, argv[0]);
}
EOF
    build clang
    crash here.log
    clean ASAN_OPTIONS=symbolize=0 ./prog again 2>other.log || true
    sed -i "s|$WORK/|/elsewhere/|" other.log
    sed "s|$WORK/|/elsewhere/|" here.log >there.log
    run -0 refail findings --json here.log
    assert_json '.findings[0].line == 7'
    run -0 refail findings --json there.log
    assert_json '.findings[0].line == null'
    run -0 refail diff here.log there.log
    run -1 refail diff here.log other.log
}

@test "a kernel's return address gets the line of its call, and the signature stays" {
    build_vmlinux
    kernel_log vmlinux >run.log
    run -0 refail findings --json run.log --symbols vmlinux
    assert_kernel_resolved
    assert_json ".findings[0].signature == $(refail findings --json run.log | jq .findings[0].signature)"
}

@test "a module is found in a folder by its name" {
    mkdir modules
    kernel_source >widget.c
    gcc -g -c -o modules/my-widget.ko widget.c
    kernel_log modules/my-widget.ko ' [my_widget]' >run.log
    run -0 refail findings --json run.log --symbols modules
    assert_kernel_resolved
}

@test "a kernel of another size, number or build id gives a warning and no line" {
    local log
    build_vmlinux
    kernel_log vmlinux | sed 's|/0x|/0x1|' >size.log
    kernel_log vmlinux '' '6.1.0 #5' >number.log
    kernel_log vmlinux '' "6.1.0 #4 $(printf 'a%.0s' {1..40})" >id.log
    for log in size.log number.log id.log; do
        run -0 --separate-stderr refail findings --json "$log" --symbols vmlinux
        assert_json '.findings[0].line == null and (.warnings[0] | test("vmlinux is another build"))'
    done
}

@test "a record finds vmlinux beside the image that it booted, until that is rebuilt" {
    mkdir "$T/linux"
    (cd "$T/linux" && build_vmlinux && kernel_log vmlinux >bzImage)
    touch -d '1 minute ago' "$T/linux"/*
    refail record -o "$T/run" cat "$T/linux/bzImage" >/dev/null
    run -0 refail findings --json "$T/run"
    assert_kernel_resolved
    touch -d '1 minute' "$T/linux/vmlinux"
    run -0 --separate-stderr refail findings --json "$T/run"
    assert_json '.findings[0].line == null and (.warnings[0] | test("rebuilt"))'
}

@test "DEBUGINFOD_URLS is not followed" {
    build gcc
    strip prog
    crash run.log
    run -0 clean DEBUGINFOD_URLS="file://$T/server" strace -f -o calls -e trace=%file,%network \
        -E ASAN_OPTIONS=detect_leaks=0 "$REFAIL" findings run.log --symbols prog
    grep -q 'libdw\.so' calls
    run -1 grep -E "debuginfod_client|$T/server|connect\(" calls
}

@test "a missing or unusable --symbols is refused in one line" {
    echo text >run.log
    run -2 refail findings run.log --symbols missing
    assert_output_has 'missing'
    run -2 refail findings run.log --symbols run.log
    assert_output_has 'run.log is not an ELF file'
}

@test "a truncated file gives no lines and no crash" {
    build_vmlinux
    kernel_log vmlinux >run.log
    truncate -s 3000 vmlinux
    run -0 --separate-stderr refail findings --json run.log --symbols vmlinux
    assert_json '.findings[0].line == null and (.warnings | length) == 1'
}

@test "gcc's C++ report is the same failure with its own symbols, with refail's and with none" {
    cat >prog.cc <<'EOF'
#include <functional>
namespace {
struct Row {
    char *cells = new char[8];
    void poke(int at) { cells[at] = 1; }
};
}
int main(int argc, char **) { std::function<void()>([&] { Row().poke(argc + 7); })(); }
EOF
    g++ -g -O0 -fsanitize=address -o prog prog.cc
    crash offsets.log
    clean ./prog 2>names.log || true
    run -0 refail diff offsets.log names.log
    run -0 refail diff --symbols prog offsets.log names.log
}

@test "a --symbols file that fits no frame is named in a warning" {
    build gcc
    crash asan.log
    mv prog prog.full
    run -0 --separate-stderr refail findings --json asan.log --symbols prog.full
    assert_json '.findings[0].function == null and (.warnings[0] | test("^prog.full was not used.*/prog,"))'
}
