apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: pipelines.mlops.seldon.io
spec:
  group: mlops.seldon.io
  names:
    kind: Pipeline
    listKind: PipelineList
    plural: pipelines
    shortNames:
    - mlp
    singular: pipeline
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Pipeline ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="ModelsReady")].status
      name: Models ready
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="PipelineGwReady")].status
      name: PipelineGw ready
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="PipelineReady")].status
      name: Dataflow ready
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
        description: Pipeline passes tensors between Models.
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
            description: PipelineSpec is a graph of steps.
            properties:
              allowCycles:
                description: Lets steps form loops.
                type: boolean
              dataflow:
                description: No effect.
                properties:
                  cleanTopicsOnDelete:
                    type: boolean
                type: object
              input:
                description: Other pipelines whose requests also run this one.
                properties:
                  externalInputs:
                    description: PIPELINE[.outputs[.TENSOR]], PIPELINE.inputs[.TENSOR]
                      or PIPELINE.step.STEP[.inputs|.outputs[.TENSOR]].
                    items:
                      type: string
                    type: array
                  externalTriggers:
                    description: References of the same form that must deliver first.
                    items:
                      type: string
                    type: array
                  joinType:
                    description: 'Default: inner.'
                    enum:
                    - inner
                    - outer
                    - any
                    type: string
                  joinWindowMs:
                    description: 'How long an outer join waits after its first source.
                      Default: 60000.'
                    format: int32
                    minimum: 0
                    type: integer
                  tensorMap:
                    additionalProperties:
                      type: string
                    description: New names for tensors, keyed by a full reference.
                    type: object
                  triggersJoinType:
                    description: 'Default: inner.'
                    enum:
                    - inner
                    - outer
                    - any
                    type: string
                type: object
              logger:
                description: 'The share of requests whose steps go to the payload
                  log, if there is one. Default: all.'
                properties:
                  percent:
                    description: The share of requests to log.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                type: object
              maxStepRevisits:
                description: How often a step may run again for one request.
                format: int32
                minimum: 0
                type: integer
              output:
                description: What the caller gets.
                properties:
                  joinWindowMs:
                    description: 'How long an outer join waits after its first source.
                      Default: 60000.'
                    format: int32
                    minimum: 0
                    type: integer
                  steps:
                    description: References, as in a step's inputs.
                    items:
                      type: string
                    type: array
                  stepsJoin:
                    description: 'Default: inner.'
                    enum:
                    - inner
                    - outer
                    - any
                    type: string
                  tensorMap:
                    additionalProperties:
                      type: string
                    description: New names for tensors, keyed by a full reference.
                    type: object
                type: object
              steps:
                items:
                  description: PipelineStep calls one Model.
                  properties:
                    batch:
                      description: Gathers different requests into one call.
                      properties:
                        rolling:
                          description: No effect.
                          type: boolean
                        size:
                          description: How many rows make a call.
                          format: int32
                          minimum: 0
                          type: integer
                        windowMs:
                          description: No effect.
                          format: int32
                          type: integer
                      type: object
                    inputs:
                      description: 'STEP, STEP.outputs[.TENSOR], STEP.inputs[.TENSOR]
                        or PIPELINE.inputs[.TENSOR]. Default: the whole request.'
                      items:
                        type: string
                      type: array
                    inputsJoinType:
                      description: 'Default: inner.'
                      enum:
                      - inner
                      - outer
                      - any
                      type: string
                    joinWindowMs:
                      description: 'How long an outer join waits after its first source.
                        Default: 60000.'
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      description: The Model's name.
                      type: string
                    tensorMap:
                      additionalProperties:
                        type: string
                      description: New names for tensors, keyed by a full reference.
                      type: object
                    triggers:
                      description: References that must deliver before the step runs.
                        Their tensors are not passed to it.
                      items:
                        type: string
                      type: array
                    triggersJoinType:
                      description: 'Default: inner.'
                      enum:
                      - inner
                      - outer
                      - any
                      type: string
                  required:
                  - name
                  type: object
                type: array
            required:
            - steps
            type: object
          status:
            description: PipelineStatus says whether the pipeline can run.
            properties:
              active:
                description: 'The spec that gateways run: the newest that was valid
                  and had its Models ready.'
                properties:
                  allowCycles:
                    description: Lets steps form loops.
                    type: boolean
                  dataflow:
                    description: No effect.
                    properties:
                      cleanTopicsOnDelete:
                        type: boolean
                    type: object
                  input:
                    description: Other pipelines whose requests also run this one.
                    properties:
                      externalInputs:
                        description: PIPELINE[.outputs[.TENSOR]], PIPELINE.inputs[.TENSOR]
                          or PIPELINE.step.STEP[.inputs|.outputs[.TENSOR]].
                        items:
                          type: string
                        type: array
                      externalTriggers:
                        description: References of the same form that must deliver
                          first.
                        items:
                          type: string
                        type: array
                      joinType:
                        description: 'Default: inner.'
                        enum:
                        - inner
                        - outer
                        - any
                        type: string
                      joinWindowMs:
                        description: 'How long an outer join waits after its first
                          source. Default: 60000.'
                        format: int32
                        minimum: 0
                        type: integer
                      tensorMap:
                        additionalProperties:
                          type: string
                        description: New names for tensors, keyed by a full reference.
                        type: object
                      triggersJoinType:
                        description: 'Default: inner.'
                        enum:
                        - inner
                        - outer
                        - any
                        type: string
                    type: object
                  logger:
                    description: 'The share of requests whose steps go to the payload
                      log, if there is one. Default: all.'
                    properties:
                      percent:
                        description: The share of requests to log.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                    type: object
                  maxStepRevisits:
                    description: How often a step may run again for one request.
                    format: int32
                    minimum: 0
                    type: integer
                  output:
                    description: What the caller gets.
                    properties:
                      joinWindowMs:
                        description: 'How long an outer join waits after its first
                          source. Default: 60000.'
                        format: int32
                        minimum: 0
                        type: integer
                      steps:
                        description: References, as in a step's inputs.
                        items:
                          type: string
                        type: array
                      stepsJoin:
                        description: 'Default: inner.'
                        enum:
                        - inner
                        - outer
                        - any
                        type: string
                      tensorMap:
                        additionalProperties:
                          type: string
                        description: New names for tensors, keyed by a full reference.
                        type: object
                    type: object
                  steps:
                    items:
                      description: PipelineStep calls one Model.
                      properties:
                        batch:
                          description: Gathers different requests into one call.
                          properties:
                            rolling:
                              description: No effect.
                              type: boolean
                            size:
                              description: How many rows make a call.
                              format: int32
                              minimum: 0
                              type: integer
                            windowMs:
                              description: No effect.
                              format: int32
                              type: integer
                          type: object
                        inputs:
                          description: 'STEP, STEP.outputs[.TENSOR], STEP.inputs[.TENSOR]
                            or PIPELINE.inputs[.TENSOR]. Default: the whole request.'
                          items:
                            type: string
                          type: array
                        inputsJoinType:
                          description: 'Default: inner.'
                          enum:
                          - inner
                          - outer
                          - any
                          type: string
                        joinWindowMs:
                          description: 'How long an outer join waits after its first
                            source. Default: 60000.'
                          format: int32
                          minimum: 0
                          type: integer
                        name:
                          description: The Model's name.
                          type: string
                        tensorMap:
                          additionalProperties:
                            type: string
                          description: New names for tensors, keyed by a full reference.
                          type: object
                        triggers:
                          description: References that must deliver before the step
                            runs. Their tensors are not passed to it.
                          items:
                            type: string
                          type: array
                        triggersJoinType:
                          description: 'Default: inner.'
                          enum:
                          - inner
                          - outer
                          - any
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                required:
                - steps
                type: object
              activeVersion:
                description: The generation of that spec, which replies give as x-pipeline-version.
                format: int64
                type: integer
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
