apiVersion: v2
name: mpi-operator
description: Runs MPIJobs (kubeflow.org/v2beta1) with Open MPI, Intel MPI and MPICH
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
dependencies:
  - name: quintet-common
    version: 0.1.0
