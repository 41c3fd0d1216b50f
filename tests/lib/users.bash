# For tests that need a second user, or a machine that refuses namespaces. Load it after common.
# shellcheck shell=bash

# Moves the test to a folder that every user can reach, with a copy of refail in it.
public_setup() {
    PUBLIC=$(mktemp -d /tmp/refail-test.XXXXXX)
    chmod 755 "$PUBLIC"
    install -m 755 "$REFAIL" "$PUBLIC/refail"
    REFAIL=$PUBLIC/refail
    BATS_TEST_TMPDIR=$PUBLIC common_setup
    chmod 1777 "$T/tmp" "$T/home"
}

public_teardown() {
    [[ -z ${PUBLIC:-} ]] || { chmod -R u+rwX "$PUBLIC" && rm -rf "$PUBLIC"; }
}

need_root() { ((EUID == 0)) || skip "needs root, to act as another user"; }

as_nobody() { clean setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }

# need_namespaces [as_nobody]
need_namespaces() {
    "${1:-clean}" "$REFAIL" doctor --json | jq -e '.checks[:2] | all(.allowed)' >/dev/null ||
        skip "this machine refuses namespaces or overlays"
}

# Builds $T/no-namespaces, a wrapper under which unshare fails as it does in Docker.
build_namespace_refuser() {
    program "$T/no-namespaces" -lseccomp <<'END'
#include <errno.h>
#include <seccomp.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(unshare), 0);
    return argc < 2 || seccomp_load(filter) || execvp(argv[1], argv + 1);
}
END
}
