# Headless Chromium, offline and with a profile of its own.
# shellcheck shell=bash

# browser PROFILE_DIR ARGUMENT...
browser() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update "--user-data-dir=$1")
    # It refuses to run as root in its sandbox.
    ((EUID != 0)) || flags+=(--no-sandbox)
    # Its sockets go in the temporary folder, whose path must be short.
    env -i PATH="$PATH" "HOME=$1" chromium "${flags[@]}" "${@:2}" 2>/dev/null 3>&-
}

# in_page: runs the JavaScript function body on standard input in report.html, for JSON in $output.
in_page() {
    {
        sed 's|<head>|&<script>errors = []; onerror = (text) => errors.push(text)</script>|' report.html
        printf '<script>all = (query) => [...document.querySelectorAll(query)];
            result = JSON.stringify({ errors, ...(() => { %s })() });
            document.documentElement.innerHTML = "";
            document.body.dataset.result = encodeURIComponent(result);</script>' "$(cat)"
    } >"$T/probe.html"
    output=$(browser "$T/profile" --dump-dom "file://$T/probe.html" |
        sed -n 's/.*data-result="\([^"]*\)".*/\1/p')
    output=$(printf '%b' "${output//%/\\x}")
    assert_json '.errors == []'
}
