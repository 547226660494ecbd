#!/bin/sh
# Kubeflow's init container waits for its master with nslookup.
exec getent hosts "$1"
