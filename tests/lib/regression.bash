# A small night of runs, for the tests of triage and prune. Load it after common.
# shellcheck shell=bash disable=SC2034,SC2154

MISMATCH='UVM_ERROR sb.sv(88) @ 1500: env.sb [SB] data mismatch'
TIMEOUT='UVM_FATAL drv.sv(41) @ 900: env.drv [DRV] no grant'

setup() {
    common_setup
    NIGHT=$T/night
    # prints TEXT [STATUS]
    script prints <<'EOF'
printf '%s\n' "$1"
exit "${2:-0}"
EOF
}

night_run() { refail record --in "$NIGHT" "$@" >/dev/null 2>&1 || true; }

# edit_record RUN FILTER: changes its run.json with jq.
edit_record() {
    jq "$2" "$1/run.json" >"$T/edited"
    mv "$T/edited" "$1/run.json"
}

record_mixed_night() {
    night_run --name alu --label config=a -- ./prints "$MISMATCH"
    night_run --name fpu --label config=b -- ./prints "$MISMATCH"
    night_run --name bus --label config=a -- ./prints "$TIMEOUT"
    night_run --name dump --label config=a -- ./prints "write: No space left on device" 1
    night_run --name good --label config=b -- ./prints ""
    night_run --name absent --label config=b -- ./prints "" 77
    night_run --name torn -- ./prints ""
    truncate -s 100 "$NIGHT"/torn*/run.json
}

start_waiting_run() {
    mkfifo "$T/go"
    night_run --name waiting -- sh -c "touch '$T/started'; read -r word <'$T/go'" 3>&- &
    WAITING_RUN=$!
    wait_until test -e "$T/started"
    wait_until compgen -G "$NIGHT/waiting*/run.json"
}

finish_waiting_run() {
    echo go >"$T/go"
    wait "$WAITING_RUN"
}
