#!/usr/bin/env bats
# scripts/check-layers, on small made-up trees.
# bats file_tags=tooling

load lib/common

setup() {
    common_setup
    mkdir runner replay analyze capture base
}

check_layers() { "$PROJECT/scripts/check-layers" "$WORK"; }

# include FILE HEADER
include() { mkdir -p "${1%/*}" && echo "#include \"$2\"" >>"$1"; }

@test "includes may point down and sideways" {
    printf '#include "%s/a.h"\n' analyze capture base >analyze/a.c
    echo '#include <sys/types.h>' >base/a.h
    run -0 check_layers
    assert_equal "$output" ''
}

@test "an include that points up is caught, however it is spelled" {
    local spelling
    for spelling in '"analyze/a.h"' '<runner/a.h>' '"../replay/a.h"' '"base/../runner/a.h"' '"a.h"'; do
        printf '\n#include %s\n' "$spelling" >capture/a.h
        run -1 check_layers
        assert_output_has "capture/a.h:2: includes ${spelling:1:-1}, but may include only from capture|base"
    done
}

@test "folders may share a folder, but not include each other in a circle" {
    include capture/a/x.c capture/b/x.h
    include capture/a/x.c capture/c/x.h
    include capture/b/x.c capture/c/x.h
    include capture/c/x.c capture/c/x.h
    include capture/d/x.c capture/a/x.h
    run -0 check_layers
    include capture/c/deep/y.h capture/a/other/y.h
    run -1 check_layers
    assert_equal "$output" 'capture/a/x.c:1: capture/a includes capture/b, which leads back to it
capture/a/x.c:2: capture/a includes capture/c, which leads back to it
capture/b/x.c:1: capture/b includes capture/c, which leads back to it
capture/c/deep/y.h:1: capture/c includes capture/a, which leads back to it'
}

@test "a circle is caught at any depth, and between a folder and its parent" {
    include analyze/logs/a/x.c analyze/logs/b/x.h
    include analyze/logs/b/x.c analyze/logs/a/x.h
    include replay/pin/x.c replay/pin/gdb/x.h
    include replay/pin/gdb/x.c replay/pin/x.h
    run -1 check_layers
    assert_output_has 'analyze/logs/b/x.c:1: analyze/logs/b includes analyze/logs/a,'
    assert_output_has 'replay/pin/gdb/x.c:1: replay/pin/gdb includes replay/pin,'
}

@test "printing is caught below runner/, and only there" {
    local line
    for line in 'printf("a");' 'puts(a);' 'fputs("/*", stderr);' 'perror(a);' '#include <err.h>' \
        'dprintf(STDERR_FILENO, "a");' '/* a */ write(1, a, 1);'; do
        echo "$line" | tee runner/a.c >replay/a.c
        run -1 check_layers
        assert_equal "$output" 'replay/a.c:1: prints, which only runner/ may do'
    done
}

@test "comments, strings and other files are no printing" {
    cat >base/a.c <<'EOF'
/*
 * Not for stdout, nor printf(3).
 */
buf_printf(out, "stderr \" stdout"); /* as on stderr */
fprintf(file, "%c stdout", '"');
dup2(fd, STDOUT_FILENO);
EOF
    run -0 check_layers
}

@test "a source file may have 500 lines, but not 501" {
    seq 500 >base/a.c
    run -0 check_layers
    seq 501 >base/a.c
    run -1 check_layers
    assert_equal "$output" 'base/a.c:501: is over 500 lines; split it'
}
