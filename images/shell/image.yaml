# A shell with curl, for tests that look at the cluster from inside a pod.
tag: "1"
testOnly: true
base: debian
debian: [curl]
certificates: true
files:
  /usr/local/bin/nslookup: nslookup.sh
command: [bash]
