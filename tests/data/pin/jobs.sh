#!/bin/sh
# The reader is given a moment, and is not waited for.
rm -f result
(echo 42 >result) &
sleep 0.02
test "$(cat result)" = 42
