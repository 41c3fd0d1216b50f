# usage: bash scenario.bash REFAIL SCENARIO EMPTY_FOLDER
# Plays one story of tests/data/scenarios: a test fails at night, the world changes, and in the
# morning its record is replayed. A story defines setup and record, and may define disturb and check.
# shellcheck shell=bash disable=SC2034,SC2317
set -u
REFAIL=$1 T=$3
W=$T/project/work ELSEWHERE=$T/desk
ON_TTY=(bash "${BASH_SOURCE[0]%/*}/on-terminal.bash")
at_night=() in_the_morning=()
NEIGHBOUR='' NIGHT_MARK='' MARK='' EXPECT=''

give_up() {
    echo "$1"
    tail -v -n 30 "$T/night.log" "$T/morning.log" "$T/out/run.log"
    exit 1
}

bare() { env -i PATH=/usr/bin:/bin "HOME=$T/home" "$@"; }
sh_prog() { install -D -m 755 <(echo '#!/bin/sh' && cat) "$1"; }
c_prog() { install -D -m 644 <(cat) "$1.c" && gcc -g -o "$1" "$1.c" "${@:2}"; }
night() { at_night=("$@"); }
morning() { in_the_morning=("$@"); }
retyped() { :; }
disturb() { :; }
check() { :; }

nightly() {
    bare "${at_night[@]}" "$REFAIL" record -o "$T/record" -- "$@" >"$T/night.log" 2>&1
    echo $? >"$T/night.status"
}

neighbour_start() {
    sleep 600 >/dev/null 2>&1 &
    NEIGHBOUR=$!
}

neighbour_stop() {
    [[ -z $NEIGHBOUR ]] || { kill "$NEIGHBOUR" && wait "$NEIGHBOUR"; } 2>/dev/null
    NEIGHBOUR=''
}

project_files() { find "$T/project" ! -type d -printf '%p %i %s %C@\n' 2>/dev/null | sort; }
untouched() { [[ $(project_files) == "$files_before" ]]; }

# shellcheck source=/dev/null
source "$2"
trap neighbour_stop EXIT
ulimit -S -c 0
umask 022
mkdir -p "$W" "$ELSEWHERE" "$T/home"
cd "$W" || exit
(set -e && setup)

record
grep -aqF -- "${NIGHT_MARK:-$MARK}" "$T/night.log" || give_up "the test did not fail at night"
NIGHT_STATUS=$(<"$T/night.status")

umask 022
disturb
files_before=$(project_files)
bare "${in_the_morning[@]}" "$REFAIL" replay "$T/record" -o "$T/out" >"$T/morning.log" 2>&1
status=$?

check || give_up "the story's own check failed"
if [[ ${2##*/} == limit-lower-hard-cap.sh ]]; then
    # Only a privileged replay can raise a hard limit; any other must say that it proves nothing.
    ((status == 3)) && exit 0
fi
[[ $EXPECT == different ]] && wanted=1 || wanted=0
((status == wanted)) || give_up "the replay exited $status, not $wanted"
grep -aqF -- "$MARK" "$T/out/run.log" || give_up "the replay's console lacks: $MARK"
