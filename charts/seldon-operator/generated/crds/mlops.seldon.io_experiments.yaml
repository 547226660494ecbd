apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: experiments.mlops.seldon.io
spec:
  group: mlops.seldon.io
  names:
    kind: Experiment
    listKind: ExperimentList
    plural: experiments
    shortNames:
    - mlx
    singular: experiment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Experiment ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="CandidatesReady")].status
      name: Candidates ready
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="MirrorReady")].status
      name: Mirror ready
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Experiment splits and mirrors traffic between Models or between
          Pipelines.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ExperimentSpec is a split, a mirror or both.
            properties:
              candidates:
                description: Each gets its weight's share of the requests.
                items:
                  description: ExperimentCandidate is one side of a split.
                  properties:
                    name:
                      type: string
                    weight:
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - name
                  - weight
                  type: object
                type: array
              default:
                description: The candidate whose own endpoint becomes the split.
                type: string
              mirror:
                description: Gets a copy of some requests. Its replies are dropped.
                properties:
                  name:
                    type: string
                  percent:
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                required:
                - name
                - percent
                type: object
              resourceType:
                description: '"model" (the default) or "pipeline".'
                type: string
            required:
            - candidates
            type: object
          status:
            description: ExperimentStatus says whether the experiment is active.
            properties:
              active:
                description: 'The spec that gateways apply: the newest that was valid
                  and had its candidates ready.'
                properties:
                  candidates:
                    description: Each gets its weight's share of the requests.
                    items:
                      description: ExperimentCandidate is one side of a split.
                      properties:
                        name:
                          type: string
                        weight:
                          format: int32
                          minimum: 0
                          type: integer
                      required:
                      - name
                      - weight
                      type: object
                    type: array
                  default:
                    description: The candidate whose own endpoint becomes the split.
                    type: string
                  mirror:
                    description: Gets a copy of some requests. Its replies are dropped.
                    properties:
                      name:
                        type: string
                      percent:
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                    required:
                    - name
                    - percent
                    type: object
                  resourceType:
                    description: '"model" (the default) or "pipeline".'
                    type: string
                required:
                - candidates
                type: object
              annotations:
                additionalProperties:
                  type: string
                description: Kept as found.
                type: object
              conditions:
                description: Ready, and the conditions that it sums up.
                items:
                  description: Readiness is a condition in the shape of Seldon's kinds,
                    where Ready sums up several others.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      nullable: true
                      type: string
                    message:
                      description: Detail on the status.
                      type: string
                    reason:
                      description: Why the condition has this status.
                      type: string
                    severity:
                      description: Empty if the condition counts towards Ready, else
                        Warning or Info.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
