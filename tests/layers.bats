#!/usr/bin/env bats
# scripts/check-layers, on small made-up trees.
# bats file_tags=tooling

load lib/common

setup() {
    common_setup
    mkdir runner replay analyze capture base
}

check_layers() { "$PROJECT/scripts/check-layers" "$WORK"; }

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
