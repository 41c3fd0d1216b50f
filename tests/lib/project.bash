# A small project on which every command has work to do. Load it after common.
# shellcheck shell=bash disable=SC2034,SC2154

BUILD='cc -g --coverage -o lanes lanes.c'

git() { clean git -c user.name=Test -c user.email=test@example.org "$@"; }

# make_project TEXT: three commits, of which the second brings a bug; the records $T/runs/good and
# $T/runs/bad; and a pack of the latter, $T/bug.tar.zst. TEXT is in all that a user may word.
make_project() {
    local lanes
    git init -q -b main
    echo "$1" >"input $1"
    for lanes in 9 3 4; do
        cat >lanes.c <<END
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    const char *lane = getenv("LANE");
    printf("reading %s\n", argv[1]);
    if (lane && atoi(lane) > $lanes) { /* $1 */
        printf("ERROR: no such lane for %s\n", argv[1]);
        return 1;
    }
}
END
        git add lanes.c && git commit -qm "Have $lanes lanes $1"
    done
    clean sh -c "$BUILD"
    record_lane good 1 "$1"
    record_lane bad "7 $1" "$1" || true
    refail pack "$T/runs/bad" -o "$T/bug.tar.zst" >/dev/null
}

record_lane() {
    clean "LANE=$2" "$REFAIL" record -o "$T/runs/$1" --name "$1 $3" --label "config=$2" \
        -- ./lanes "input $3" </dev/null >/dev/null
}
