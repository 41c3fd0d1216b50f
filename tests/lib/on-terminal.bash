# usage: bash on-terminal.bash COMMAND...
# Runs COMMAND on a new pseudo-terminal, whose screen goes to stdout. Nothing is ever typed.
# shellcheck shell=bash
exec 5<> <(:)
SHELL=$BASH exec script --quiet --return --command "exec $(printf '%q ' "$@")" /dev/null <&5 5<&-
