#!/usr/bin/env bats
# A canary must appear in no byte of a record, a pack or a report.
# shellcheck disable=SC2016

load lib/common

CANARY=canary-5f0c9e21d7

setup() {
    common_setup
    script t <<'END'
printf 'using %.6s' "$API_TOKEN"; sleep 0.05; echo "${API_TOKEN#??????} and $1"
cat
echo "token=$API_TOKEN" | tee sim.log >written.txt
[ "$API_TOKEN" != "$(cat "$2")" ] || { echo "ERROR: rejected $API_TOKEN"; exit 1; }
END
    echo "$CANARY" >config.txt
    echo "piped $CANARY" | clean "API_TOKEN=$CANARY" "DB_URL=postgres://ci:db-$CANARY@db/x" \
        "$REFAIL" record -o "$T/rec" --log sim.log --label "who=$CANARY" ./t "--auth=$CANARY" config.txt >"$T/console" || true
}

@test "the test and its console get the secret, and the record gets a placeholder" {
    grep -q "ERROR: rejected $CANARY" "$T/console"
    run -1 grep -ra "$CANARY" "$T/rec"
    grep -qxF 'DB_URL=postgres://ci:<secret:DB_URL.password>@db/x' "$T/rec/cmd.env"
    grep -qF 'using <secret:API_TOKEN> and --auth=<secret:API_TOKEN>' "$T/rec/run.log"
}

@test "a replay takes the secret from its caller, and no pack or report holds it" {
    with_secret() { clean "API_TOKEN=$CANARY" "$REFAIL" "$@"; }
    mkdir "$T/made"
    with_secret replay "$T/rec" --json >"$T/made/replay.json"
    with_secret show "$T/rec" --brief >"$T/made/brief.md"
    with_secret triage "$T/rec" --html "$T/made/page.html" --junit "$T/made/junit.xml" >"$T/made/triage" || true
    with_secret pack "$T/rec" -o "$T/rec.tar.zst" >"$T/made/listing"
    zstd -qd "$T/rec.tar.zst" -o "$T/made/pack.tar"
    # What the test itself writes in its working directory is its own business.
    run -1 grep -ra --exclude-dir=work "$CANARY" "$T/made" "$T/rec"
    [[ -s $T/made/page.html ]]
}

@test "a missing secret is reported" {
    run -3 refail replay "$T/rec" --json
    assert_json 'any(.drift[]; .what == "secret" and .name == "API_TOKEN" and .severity == "blocking"
        and (.replayed | startswith("missing")))'
}

@test "tokens are known by their shape, and --secret and --keep-env have the last word" {
    local token
    token=ghp_$(printf 'a%.0s' {1..36})
    clean "NOTE=see $token" PLAIN=hush-hush MAX_TOKEN=512 BUILD_TOKEN=not-secret "$REFAIL" record -o rec \
        --secret PLAIN --keep-env BUILD_TOKEN -- true --password hunter2000
    assert_equal "$(tail -n 4 rec/cmd.env | xargs)" \
        'NOTE=see <secret:NOTE.token> PLAIN=<secret:PLAIN> MAX_TOKEN=512 BUILD_TOKEN=not-secret'
    assert_equal "$(tail -n 1 rec/cmd.args)" '<secret:REFAIL_SECRET_1>'
}

@test "a file with a secret is kept only if --input names it, and then pack refuses" {
    run -1 clean "API_TOKEN=$CANARY" "$REFAIL" record -o "$T/named" --input config.txt false
    grep -qr "$CANARY" "$T/named/files"
    run -2 refail pack "$T/named" -o "$T/named.tar.zst"
    assert_output_has 'config.txt holds a secret'
    assert_output_lacks "$CANARY"
    [[ ! -e $T/named.tar.zst ]]
    run -0 refail pack "$T/named" -o "$T/named.tar.zst" --allow-secrets
}

@test "pack refuses a token in the console, or one that --keep-env let in" {
    script leak <<<'printf "glpat-%s\n" 0123456789abcdefghij'
    run -0 refail record -o "$T/leak" ./leak
    run -2 refail pack "$T/leak"
    assert_output_has 'run.log holds a secret (GitLab token)'
    run -1 clean "MY_PASSWORD=x$CANARY" "$REFAIL" record -o "$T/let-in" --keep-env MY_PASSWORD false
    run -2 refail pack "$T/let-in"
    assert_output_has MY_PASSWORD
}

@test "a secret inside a command line or a list of settings is withheld, and only the secret" {
    run -1 clean 'OPTIONS=-v --password=hunter-one -x' 'HEADER=Authorization: Bearer hunter-two' \
        "$REFAIL" record -o "$T/rec" sh -c 'DB_PASSWORD=hunter-three false --token "hunter four" MAX_TOKEN=512'
    run -1 grep -r hunter "$T/rec"
    assert_equal "$(tail -1 "$T/rec/cmd.args")" \
        'DB_PASSWORD=<secret:REFAIL_SECRET_1> false --token "<secret:REFAIL_SECRET_2>" MAX_TOKEN=512'
    run -3 refail replay "$T/rec"
    run -0 clean REFAIL_SECRET_1=hunter-three 'REFAIL_SECRET_2=hunter four' "$REFAIL" replay "$T/rec"
}

@test "after a failure, a token that the test read from a file is masked in every log" {
    printf 'glpat-%s\n' 0123456789abcdefghij >"$T/token"
    script t <<END
yes filler | head -c 245750; echo; cat $T/token
yes filler | head -c 16360; echo; cat $T/token
cat $T/token >sim.log
echo "ERROR: denied for \$(cat $T/token)"
END
    run -0 refail record -o "$T/rec" --log sim.log ./t
    assert_output_has glpat-0123
    assert_equal "$(tail -n 1 "$T/rec/run.log")" 'ERROR: denied for glpat-********************'
    run -0 refail replay "$T/rec" --strict -o "$T/out"
    run -1 grep -r --exclude-dir work 6789abcdef "$T/rec" "$T/out"
    run -0 refail pack "$T/rec"
}

@test "masking spares a test's long name, and the report that follows a key" {
    script t <<'END'
printf -- '-----BEGIN %s KEY-----\n%064d\n-----END %s KEY-----\n' PRIVATE 7 PRIVATE
printf '%065d\n' 0 | tr 0 =
echo '==7==ERROR: AddressSanitizer: SEGV on unknown address 0x0'
printf 'FAIL: sk-buff-coalesce-with-shared-fragments-test sk-%032d\n' 7
END
    refail record -o "$T/rec" ./t
    run -0 cat "$T/rec/run.log"
    assert_output_has '==7==ERROR: AddressSanitizer'
    assert_output_has 'sk-buff-coalesce-with-shared-fragments-test sk-****'
    assert_output_lacks 0007
}

@test "a known secret is hidden in base64, wherever in the encoded text it starts" {
    script t <<<'for user in a ab abc; do printf "%s:%s" "$user" "$API_TOKEN" | base64; done'
    run -0 clean "API_TOKEN=$CANARY" "$REFAIL" record -o "$T/encoded" ./t
    assert_equal "$(grep -c '^.\{1,8\}<secret:API_TOKEN>.\{0,4\}$' "$T/encoded/run.log")" 3
}
