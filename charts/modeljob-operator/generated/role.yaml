---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: modeljob-operator
rules:
- apiGroups:
  - ""
  resourceNames:
  - modeljob-image-config
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - list
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - kleveross.io
  resources:
  - modeljobs
  verbs:
  - delete
  - get
  - list
  - watch
- apiGroups:
  - kleveross.io
  resources:
  - modeljobs/finalizers
  - modeljobs/status
  verbs:
  - update
- apiGroups:
  - kubeflow.org
  resources:
  - mpijobs
  - pytorchjobs
  - tfjobs
  - trainingjobs
  verbs:
  - get
- apiGroups:
  - training.kubedl.io
  resources:
  - marsjobs
  verbs:
  - get
