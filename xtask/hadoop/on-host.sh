#!/bin/sh
# on-host HOST COMMAND...: runs a command on master, host0, host1... of `cargo xtask cluster up --hosts N`.
pid=$(cat "$(dirname "$0")/../data/$1.pid") || exit
shift
exec nsenter --target "$pid" --net --uts --mount env --chdir "$PWD" "$@"
