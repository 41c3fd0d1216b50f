# usage: bash on-terminal.bash COMMAND...
# Runs COMMAND on a new pseudo-terminal, whose screen goes to stdout. Nothing is ever typed.
# shellcheck shell=bash
exec 5<> <(:)
# On the SIGCHLD of a child that it did not start, script stops reading the terminal.
wait $!
SHELL=$BASH exec script --quiet --return --command "exec $(printf '%q ' "$@")" /dev/null <&5 5<&-
