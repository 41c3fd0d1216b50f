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
