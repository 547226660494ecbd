{{- if .Values.crds.enabled -}}
{{- $present := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "mpijobs.kubeflow.org" -}}
{{- $others := without (($present.status).storedVersions | default list) "v2beta1" -}}
{{- if $others -}}
{{- fail (printf `
The cluster's CRD mpijobs.kubeflow.org stores MPIJobs as %s, as Kubeflow's training operator does.
That kind has another schema, so it can't become v2beta1 in place:
  1. Let those jobs finish, and save them: kubectl get mpijobs -A -o yaml > mpijobs.yaml
  2. If Kubeflow's training operator stays, start it with --enable-scheme for its other kinds only.
  3. Delete the CRD, which deletes those jobs: kubectl delete crd mpijobs.kubeflow.org
  4. Install this chart again.` (join ", " $others)) -}}
{{- end -}}
{{- end -}}
