# Makes up other machines from unprivileged namespaces. Load it after common.
# shellcheck shell=bash disable=SC2034,SC2154,SC2016

setup() {
    common_setup
    unshare -Urm unshare -U true 2>/dev/null || skip "needs user namespaces"
    NIGHT=$T/runs/night
}

# on_machine 'UNSHARE OPTIONS' 'SET-UP' COMMAND...: runs COMMAND after the set-up, as this user.
on_machine() {
    local options
    read -ra options <<<"$1"
    clean unshare -Urm "${options[@]}" sh -ec "$2"'
        set +e; unshare -U --map-user='"$EUID"' --map-group='"$(id -g)"' "$@"; exit $?' - "${@:3}"
}

# night_on 'UNSHARE OPTIONS' 'SET-UP': records a failure of ./t there.
night_on() {
    on_machine "$1" "$2" "$REFAIL" record -o "$NIGHT" -- ./t </dev/null || true
    assert_json .result.failed "$NIGHT/run.json"
}

# Records a failure of ./t on this machine.
night() {
    refail record -o "$NIGHT" -- ./t </dev/null || true
    assert_json .result.failed "$NIGHT/run.json"
}

# passes_if CONDITION: ./t passes if the shell condition holds.
passes_if() { script t <<<"$1 || { echo 'ERROR: it does not hold'; exit 1; }"; }

# fails_at_night 'COMMAND' ['ALWAYS']: ./t runs ALWAYS, and until `morning` fails after COMMAND.
fails_at_night() {
    sleep 600 3>&- 4>&- &
    NIGHT_PID=$!
    script t <<<"${2:-:}; kill -0 $NIGHT_PID 2>/dev/null || exit 0; $1; exit 1"
}

morning() {
    kill "$NIGHT_PID"
    wait "$NIGHT_PID" || true
    NIGHT_PID=
}

teardown() { [[ -z ${NIGHT_PID:-} ]] || morning; }

# edit_night FILTER: changes the record's run.json with jq.
edit_night() {
    jq "$1" "$NIGHT/run.json" >"$T/edited"
    mv "$T/edited" "$NIGHT/run.json"
}

# replay_is VERDICT [OPTION...]
replay_is() {
    run --separate-stderr refail replay "$NIGHT" --json "${@:2}"
    assert_json ".verdict == \"$1\""
}

# assert_drift WHAT SEVERITY [JQ CONDITION]
assert_drift() { assert_json "any(.drift[]; .what == \"$1\" and .severity == \"$2\" and (${3:-true}))"; }

assert_no_drift() { assert_json "all(.drift[]; .what != \"$1\")"; }

# assert_restored WHAT: the first try reproduces, and the same test passes on this machine as it is.
assert_restored() {
    replay_is reproduced
    assert_no_drift "$1"
    assert_no_drift forced
    replay_is passed --machine here
    assert_drift "$1" suspect
}

# assert_cause FACTOR: `why` puts the failure down to it alone.
assert_cause() {
    run -0 --separate-stderr refail why "$NIGHT" --json </dev/null
    assert_json "[.causes[].factor] == [\"$1\"]"
}
