#!/usr/bin/env bats
# record --trace: learning every file that a run touches.

load lib/common

# entry RECORD PATH: puts the manifest's entry for PATH in $output.
entry() { output=$(jq --arg path "$2" '.entries[] | select(.path == $path)' "$1/manifest.json"); }

# kept RECORD PATH: prints the kept contents of PATH.
kept() { entry "$1" "$2" && cat "$1/files/$(jq -r .sha256 <<<"$output")"; }

@test "a trace has what the whole tree ran, read, wrote and looked for in vain" {
    mkdir "$T/far"
    echo 'secret sauce' >"$T/far/read.txt"
    cp /bin/sh "$T/far/shell"
    printf '#!%s\ncat %s\n' "$T/far/shell" "$T/far/read.txt" >"$T/far/tool"
    chmod +x "$T/far/tool"
    script t.sh <<'END'
cd ../../far
sh -c ./tool >written.txt
test -e missing.txt
END
    run -1 refail record -o rec --trace -- ./t.sh
    for name in tool shell read.txt; do
        entry rec "$T/far/$name"
        assert_json '.role == "input" and .needed'
    done
    entry rec "$T/far/written.txt"
    assert_json '.role == "output"'
    entry rec "$T/far/missing.txt"
    assert_json '.role == "absent"'
}

@test "each file is kept before the run changes, replaces, moves or deletes it" {
    mkdir -p "$T/far/folder"
    for name in appended truncated moved deleted folder/inner; do echo "old $name" >"$T/far/$name"; done
    script t.sh <<'END'
cd ../../far
cat appended truncated deleted
echo new >>appended
echo new >truncated
mv moved elsewhere && mv folder renamed && cat elsewhere renamed/inner
rm deleted
exit 1
END
    run -1 refail record -o rec --trace -- ./t.sh
    for name in appended truncated moved deleted folder/inner; do
        assert_equal "$(kept rec "$T/far/$name")" "old $name"
    done
    run -0 refail replay rec --strict
}

@test "a link that is pointed elsewhere leads to both files, and changes neither" {
    mkdir "$T/far"
    echo first >"$T/far/a" && echo second >"$T/far/b" && ln -s a "$T/far/link"
    script t.sh <<<'cd ../../far; cat link; rm link; ln -s b link; cat link; exit 1'
    run -1 refail record -o rec --trace -- ./t.sh
    for name in a b; do
        entry rec "$T/far/$name"
        assert_json '.role == "input" and .needed and (.written | not)'
    done
    entry rec "$T/far/link"
    assert_json '.type == "link" and .target == "a"'
}

@test "a link that the run removes unread comes back in the replay" {
    mkdir "$T/far" && ln -s nowhere "$T/far/link"
    run -1 refail record -o rec --trace -- sh -c 'cd ../../far && rm -v link && exit 1'
    entry rec "$T/far/link"
    assert_json '.role == "input" and .target == "nowhere"'
    run -0 refail replay rec --strict
}

@test "names relative to a descriptor are followed, in threads too" {
    mkdir "$T/far" && echo text >"$T/far/data"
    program at -pthread <<'END'
#include <fcntl.h>
#include <pthread.h>
static void *work(void *dir) { return (void *)(long)openat(*(int *)dir, "data", O_RDONLY); }
int main(void)
{
    int dir = open("../../far", O_RDONLY);
    pthread_t thread;
    open((char *)1, O_RDONLY);
    pthread_create(&thread, NULL, work, &dir);
    return !pthread_join(thread, NULL);
}
END
    run -1 refail record -o rec --trace -- ./at
    assert_equal "$(kept rec "$T/far/data")" text
}

@test "a daemon left behind neither delays the recording nor loses its system calls" {
    mkfifo go
    script t.sh <<<'setsid sh -c "read -r _ <go; cat t.sh >copy && mv copy done" >/dev/null 2>&1 &'
    run -0 refail record -o "$WORK/rec" --trace -- ./t.sh
    echo >go
    wait_until test -e "done"
    cmp t.sh "done"
    no_relay() { ! grep -qsF -f <(echo "$WORK/rec") /proc/[0-9]*/cmdline; }
    wait_until no_relay
}

@test "where tracing is refused, record warns and the test still runs" {
    run -3 refail record -o outer --trace -- "$REFAIL" record -o inner --trace -- sh -c 'echo ran; exit 3'
    assert_output_has ran
    assert_output_has "the run was not traced: another seccomp listener"
}

@test "where injection is refused, the test does not run without its faults" {
    run -125 refail record -o outer --trace -- "$REFAIL" record -o inner --inject fsync -- touch ran
    assert_output_has "another seccomp listener"
    [[ ! -e ran ]]
}

@test "a traced test keeps its descriptors, its limits and LeakSanitizer" {
    probe=(sh -c 'ulimit -n; ls /proc/self/fd')
    wanted=$(refail record --limit nofile=12 -- "${probe[@]}")
    assert_equal "$(refail record --limit nofile=12 --trace -- "${probe[@]}")" "$wanted"
    program leaky -fsanitize=address <<<'void *malloc(unsigned long);
int main(void) { for (int i = 0; i < 9; i++) malloc(7); }'
    run -1 refail record --trace -- ./leaky
    assert_output_has "LeakSanitizer: detected memory leaks"
}
