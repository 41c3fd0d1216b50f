#!/usr/bin/env bats
# Each form in data/secrets/forms is recorded with a canary, which must then be found nowhere.
# shellcheck disable=SC2016

load lib/common

# Every canary holds MARK and its row's number, so one search finds any, and tells which.
MARK=Cnry

# fill FORM ROW: sets $filled.
fill() {
    local random="${MARK}$2x7Qk2Vb9Zt4Lm8Xc3Jh6Wd1Rf5Ns0Pg7Tq"
    filled=${1//'{R}'/${random:0:40}}
    filled=${filled//'{W}'/$MARK$2-horse}
    filled=${filled//'{N}'/$'\n'}
    filled=${filled//'{F}'/$T/given/$2}
    while [[ $filled =~ \{P:([^,]*),([^}]*)\} ]]; do
        filled=${filled/"${BASH_REMATCH[0]}"/${BASH_REMATCH[1]}${BASH_REMATCH[2]}}
    done
}

# record_form PLACE FORM ROW: records a failing test in a workspace of its own.
record_form() {
    local variables=() arguments=() options=() body=: filled
    mkdir "$WORK/$3" && cd "$WORK/$3" || return
    fill "$2" "$3"
    case $1 in
    random) variables=("$filled") body='env; echo "ERROR: refused"' ;;
    env) variables=("$filled") body='env; echo "ERROR: refused $(env | tail -n 1)"' ;;
    arg) eval "arguments=($filled)" && body='echo "ERROR: refused $*"' ;;
    print) printf '%b\n' "$filled" >"$T/$3" && body="printf 'ERROR: '; cat '$T'/\$((0 + $3))" ;;
    known) variables=("API_TOKEN=$MARK$3-horse"$'\n') body=$2 options=(--log sim.log) ;;
    quoted) variables=("API_TOKEN=$MARK$3 it's \"é\" \\ <&> \$$MARK$3") body=$2 ;;
    lines) variables=("API_TOKEN=$MARK$3-one"$'\n'"$MARK$3-two"$'\n'"$MARK$3-three"$'\n') body=$2 ;;
    kept) echo "$filled" >settings.txt && arguments=(settings.txt) ;;
    file)
        echo "$MARK$3-horse" >"$T/given/$3"
        body="echo \"ERROR: refused \$(cat '$T'/given/\$((0 + $3)))\""
        if [[ $filled == -* ]]; then read -ra arguments <<<"$filled"; else variables=("$filled"); fi
        ;;
    esac
    printf '#!/bin/sh\n%s\nexit 1\n' "$body" >t && chmod +x t
    clean "${variables[@]}" "$REFAIL" record -o "$T/night/$1-$3" "${options[@]}" -- ./t "${arguments[@]}" \
        </dev/null >"$T/console" 2>&1 || true
    # The canary did reach the console, so it had to be hidden.
    grep -qas "$MARK\|-horse" "$T/console" sim.log settings.txt || fail "row $3 printed no canary"
}

# record_forms PATTERN: records the rows whose place matches.
record_forms() {
    local place form row=0
    mkdir -p "$T/given"
    while read -r place form; do
        row=$((row + 1))
        [[ $place != \#* && $place =~ $1 ]] || continue
        record_form "$place" "$form" "$row"
    done <"$PROJECT/tests/data/secrets/forms"
    cd "$T" || return
}

assert_no_canary() {
    run grep -rao "${MARK}[0-9]*\|[0-9]-horse" "$@"
    assert_equal "$status $output" '1 '
}

@test "no form leaves its canary in a record, a pack, a page, a brief or the history" {
    record_forms '^(env|arg|print|known|quoted|lines|file|kept)$'
    local records=(night/*) record
    ((${#records[@]} >= 130))
    assert_no_canary night
    mkdir made
    refail triage night --html made/page.html --junit made/junit.xml >made/triage || true
    refail history add night --db made/history.db >made/added
    for record in night/*; do refail show "$record" --brief; done >made/briefs.md
    # No name gives these away, so they are in their records, and only a pack withholds them.
    record_forms '^random$'
    refail pack night -o night.tar.zst >made/listing
    zstd -qd night.tar.zst -o made/night.tar
    [[ -s made/page.html && -s made/history.db ]]
    assert_no_canary made
}
