#!/usr/bin/env bats
# The shapes of JUnit XML that runners write.

load lib/common

@test "a shard without tests is taken beside others, but not alone" {
    echo '<testsuite><testcase name="carry"/></testsuite>' >0.xml
    echo '<testsuites tests="0"/>' >1.xml
    run -2 refail history add 1.xml
    assert_output_has 'has no <testcase>'
    run -0 refail history add --json 1.xml 0.xml
    assert_json '.added == 1'
}

@test "one name in two suites is no flaky test" {
    local day
    for day in 1 2 3; do
        echo "<testsuite name='scalar' timestamp='2026-03-0${day}T01:00:00'>
            <testcase name='round_trip'/></testsuite>" >scalar.xml
        echo "<testsuite name='simd' timestamp='2026-03-0${day}T01:00:00'><testcase name='round_trip'>
            <failure message='the block differs'/></testcase></testsuite>" >simd.xml
        refail history add scalar.xml simd.xml --commit "r$day" >/dev/null
    done
    run -0 refail history list --json
    assert_json '.entries[0].pattern | . == "configuration" or . == "from-start"'
}

@test "a runner's report finds a record that is named without the class" {
    refail record --in runs --name pool::drains -- true
    echo '<testsuite><testcase name="pool::drains" classname="demo"><failure/></testcase></testsuite>' >r.xml
    run refail triage runs --runner-report r.xml --json
    assert_json '.counts.failed == 1'
}
