# A private one-node Slurm on loopback, for setup_file and teardown_file.
# shellcheck shell=bash

# A port that nothing on this machine is listening on.
free_port() {
    local port
    while port=$((20000 + RANDOM % 10000)); do
        grep -qsi ":$(printf %04x "$port") " /proc/net/tcp /proc/net/tcp6 || break
    done
    echo "$port"
}

slurm_is_up() { [[ $(slurm sinfo --noheader --format %t 2>/dev/null) == idle ]]; }

slurm() { env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "SLURM_CONF=$SLURM_CONF" "$@" 3>&- 4>&-; }

slurm_start() {
    local dir=$1 host daemon
    host=$(hostname -s)
    export SLURM_CONF=$dir/slurm.conf
    mkdir -p "$dir/state" "$dir/spool"
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(($(free_port) + 10000))
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
MailProg=/bin/true
NodeName=$host NodeAddr=127.0.0.1 CPUs=4
PartitionName=short Nodes=$host Default=YES State=UP
END
    for daemon in slurmctld slurmd; do
        env -i PATH=/usr/sbin:/usr/bin "SLURM_CONF=$SLURM_CONF" "$daemon" -D >"$dir/$daemon.log" 2>&1 3>&- 4>&- </dev/null &
        echo $! >>"$dir/started"
    done
    wait_until slurm_is_up || fail "$(cat "$dir"/*.log)"
}

slurm_stop() {
    local pid
    while read -r pid; do
        kill "$pid" 2>/dev/null || true
        wait_until is_gone "$pid"
    done <"$1/started"
}
