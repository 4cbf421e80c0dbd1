#!/usr/bin/env bash
# with_slurm.sh FOLDER COMMAND...: runs the command beside a one-node Slurm that keeps its files in FOLDER.
# Slurm gets namespaces of its own: it sees no network but loopback, and it ends with the command.
set -euo pipefail
if [ $$ != 1 ]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
folder=$1
shift
hostname localhost
ip link set lo up
# Without a second address, the resolver takes the machine for one with no IPv4.
ip address add 127.0.0.2/8 dev lo

mkdir -p "$folder"/{state,spool}
export SLURM_CONF=$folder/slurm.conf
cat > "$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3
PartitionName=test Nodes=localhost Default=YES
END

mungekey --create --keyfile="$folder/munge.key"
munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" --log-file="$folder/munge.log"
slurmctld -D 2> "$folder/slurmctld.log" &
slurmd -D 2> "$folder/slurmd.log" &
timeout 60 bash -c 'until sinfo --noheader --format=%t | grep --quiet --line-regexp idle; do sleep 0.5; done'
"$@"
