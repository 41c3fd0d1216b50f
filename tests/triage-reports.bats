#!/usr/bin/env bats
# The files that triage writes, each read back by a real consumer of its format.

load lib/common
load lib/regression
load lib/browser

MARKUP=$'</pre></script><img src=x onerror="document.title=1"> ]]> &amp; ``` | [a](b) {0} \x01\xff'

record_markup() {
    night_run --name "<b>$MARKUP" --label "<i>=<u>$MARKUP" -- ./prints "$MISMATCH $MARKUP"
    night_run -- ./prints ""
}

record_use_after_free() {
    mkdir "my src"
    cp "$PROJECT/tests/data/triage/planted.c" "my src"
    gcc -g -fsanitize=address -o planted "my src/planted.c"
    night_run --name memory --label config=b -- ./planted 1 1
}

xpath() { xmllint --xpath "$1" report.xml; }

@test "the page shows the causes, the grid and the stacks, and its filter and theme work" {
    record_mixed_night
    record_use_after_free
    refail triage "$NIGHT" --html report.html
    in_page <<'EOF'
const visible = (query) => all(query).filter((element) => element.offsetParent);
const texts = (query) => visible(query).map((element) => element.textContent);
const page = () => getComputedStyle(document.body).backgroundColor;
const seen = { headings: texts("h2"), columns: texts(".grid thead th"), before: visible(".cause").length };

filter.value = "READ_AFTER_free";
filter.dispatchEvent(new Event("input"));
visible(".tabs button")[0].click();
Object.assign(seen, { after: visible(".cause").length, rows: texts(".grid tbody th") });
seen.stacks = texts(".pane[open] .stack h4");

const light = page();
all(".theme")[0].click();
return { ...seen, switched: page() !== light, loaded: all("[src], link").length };
EOF
    assert_json '.headings == ["Causes", "Infrastructure", "Damaged records", "Tests by config"]'
    assert_json '.columns == ["a", "b"] and .before == 4 and .after == 1 and .rows == ["memory"]'
    assert_json '.stacks == ["access", "freed", "allocated"] and .switched and .loaded == 0'
}

@test "the page shows a replay's diff with its changed words, and the strips" {
    script bench <<EOF
echo "bench: cycles=\$CYCLES"
[ "\$CYCLES" -lt 150 ] || echo '$MISMATCH'
EOF
    clean CYCLES=200 "$REFAIL" record --in "$NIGHT" -- ./bench
    run -1 refail replay "$NIGHT"/bench* --env CYCLES=40
    refail stability "$NIGHT" -n 3
    refail history add "$NIGHT"
    refail triage "$NIGHT" --html report.html
    in_page <<'EOF'
return { marked: all(".diff mark").map((mark) => mark.textContent),
         replays: all(".stability .hit").length, nights: all(".history .hit").length };
EOF
    assert_json '(.marked | map(sub("cycles="; ""))) == ["200", "40"] and .replays == 3 and .nights == 1'
}

@test "markup in a log, a name or a label stays text on the page" {
    record_markup
    refail triage "$NIGHT" --by '<i>' --html report.html
    in_page <<'EOF'
return { title: document.title, intruders: all("img, u, h3 *, h2 *, th b").length,
         log: all(".log")[0].textContent };
EOF
    assert_json '(.title | endswith("refail triage")) and .intruders == 0'
    assert_json '.log | contains("</pre></script><img src=x")'
}

@test "JUnit has a case for every record, and totals that agree with them" {
    record_mixed_night
    refail triage "$NIGHT" --junit report.xml
    for pair in tests:testcase failures:failure errors:error skipped:skipped; do
        totals+=("$(xpath "string(//testsuite/@${pair%:*})")=$(xpath "count(//${pair#*:})")")
    done
    assert_equal "${totals[*]}" "7=7 3=3 2=2 1=1"
    [[ $(xpath 'string(//testcase[@name="alu [config=a]"]/failure)') == *"refail replay $NIGHT/alu"* ]]
    assert_equal "$(xpath 'count(//testcase[not(@classname and @time)] | //failure[not(@type)])')" 0
}

@test "JUnit stays well formed whatever a log holds" {
    record_markup
    refail triage "$NIGHT" --junit report.xml
    [[ $(xpath 'string(//failure)') == *']]> &amp; ```'*'\xff'* ]]
}

@test "SARIF has a rule and a result for each cause, at its line in the workspace" {
    record_mixed_night
    record_use_after_free
    refail triage "$NIGHT" --sarif out/report.sarif
    output=$(<out/report.sarif)
    assert_json '.version == "2.1.0"'
    assert_json '.runs[0] | [.results[].ruleId] == [.tool.driver.rules[].id]'
    assert_json '[.runs[0].results[].occurrenceCount] == [2, 1, 1]'
    assert_json '.runs[0].invocations[0].toolExecutionNotifications | length == 2'
    line=$(grep -n 'return bytes\[seed' "my src/planted.c" | cut -d : -f 1)
    assert_json ".runs[0].results[2] | (.stacks | length) == 3 and .locations[0].physicalLocation ==
        {artifactLocation: {uri: \"my%20src/planted.c\"}, region: {startLine: $line}}"
}

@test "the Markdown summary is a table in which markup stays text" {
    record_mixed_night
    record_markup
    refail triage "$NIGHT" --markdown report.md
    run -0 cmark-gfm --unsafe --extension table report.md
    assert_output_has "<h2>5 of 8 runs failed: 3 causes and 1 infrastructure problem</h2>"
    assert_equal "$(grep -c '^<td' <<<"$output")" 20
    assert_output_has "&lt;img src=x"
    assert_output_lacks "<img"
    assert_output_lacks "<a "
}
