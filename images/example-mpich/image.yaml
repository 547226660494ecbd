# MPICH with sshd and the MPI example programs.
tag: "1"
testOnly: true
base: debian
conda: [ssh, mpich]
files:
  /opt/ssh/etc/ssh_config: ../mpi-common/ssh_config
  /opt/ssh/etc/sshd_config: ../mpi-common/sshd_config
  /programs: ../../examples/mpi/programs
links:
  /usr/bin/ssh: /opt/ssh/bin/ssh
  /usr/sbin/sshd: /opt/ssh/bin/sshd
directories: [/var/empty, /opt/ssh/var/empty]
user: 0
env:
  PYTHONUNBUFFERED: "1"
