#!/bin/sh
# Runs the allreduce again whenever the workers change, as elastic Horovod finds them: through discover_hosts.sh.
previous=
while sleep 1; do
  hosts=$(/etc/mpi/discover_hosts.sh | paste -sd, -)
  if [ -n "$hosts" ] && [ "$hosts" != "$previous" ] &&
    mpirun --allow-run-as-root --host "$hosts" python /programs/allreduce.py; then
    previous=$hosts
  fi
done
