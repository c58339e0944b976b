# Written by ./dev manifests.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nexusalgorithmtemplates.science.sneaksanddata.com
spec:
  group: science.sneaksanddata.com
  names:
    kind: NexusAlgorithmTemplate
    listKind: NexusAlgorithmTemplateList
    plural: nexusalgorithmtemplates
    singular: nexusalgorithmtemplate
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.syncedToClusters"
          name: Shards
          type: string
        - jsonPath: ".status.conditions[0].status"
          name: Ready
          type: string
        - jsonPath: ".status.conditions[0].reason"
          name: Reason
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: A batch algorithm, copied from the hub to every shard.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              properties:
                args:
                  items:
                    type: string
                  type: array
                command:
                  type: string
                computeResources:
                  properties:
                    cpuLimit:
                      type: string
                    customResources:
                      additionalProperties:
                        type: string
                      type: object
                    defaultResourceQuota:
                      type: string
                    limits:
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                        x-kubernetes-int-or-string: true
                      type: object
                    memoryLimit:
                      type: string
                    requests:
                      additionalProperties:
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                        x-kubernetes-int-or-string: true
                      type: object
                  required:
                    - cpuLimit
                    - memoryLimit
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                container:
                  properties:
                    image:
                      type: string
                    registry:
                      type: string
                    serviceAccountName:
                      type: string
                    versionTag:
                      type: string
                  required:
                    - image
                    - registry
                    - versionTag
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                datadogIntegrationSettings:
                  properties:
                    mountDatadogSocket:
                      type: boolean
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                errorHandlingBehaviour:
                  properties:
                    fatalExitCodes:
                      items:
                        format: int32
                        type: integer
                      type: array
                    transientExitCodes:
                      items:
                        format: int32
                        type: integer
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                payloadConfiguration:
                  properties:
                    payloadSerialization:
                      type: string
                    payloadSerializationMode:
                      type: string
                    payloadValidFor:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                runtimeEnvironment:
                  description: Each Secret and ConfigMap named here is copied to the shards, whole.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      type: object
                    configurationFileMounts:
                      additionalProperties:
                        properties:
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      description: By the name of the ConfigMap.
                      type: object
                    deadlineSeconds:
                      format: int32
                      type: integer
                    environmentVariables:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    default: ""
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                  - key
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                  - fieldPath
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                  - resource
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    default: ""
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                  - key
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                          - name
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    mappedEnvironmentVariables:
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                default: ""
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                default: ""
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    maximumRetries:
                      format: int32
                      type: integer
                    secretFileMounts:
                      additionalProperties:
                        properties:
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      description: By the name of the Secret.
                      type: object
                    storageMounts:
                      additionalProperties:
                        properties:
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                workgroupRef:
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                  required:
                    - name
                    - group
                    - kind
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - container
                - command
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                conditions:
                  items:
                    description: One aspect of the current state of the resource.
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        format: date-time
                        type: string
                      message:
                        description: Details, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The metadata.generation that this was based on.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: The cause of the last transition, in CamelCase, for programs.
                        maxLength: 1024
                        minLength: 1
                        pattern: "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$"
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: The aspect, in CamelCase or as example.com/CamelCase.
                        maxLength: 316
                        pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$"
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                syncedConfigurations:
                  description: The ConfigMaps that are copied with it.
                  items:
                    type: string
                  type: array
                syncedSecrets:
                  description: The Secrets that are copied with it.
                  items:
                    type: string
                  type: array
                syncedToClusters:
                  description: The shards that hold its current spec and sources.
                  items:
                    type: string
                  type: array
              type: object
              x-kubernetes-preserve-unknown-fields: true
          required:
            - spec
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nexusalgorithmworkgroups.science.sneaksanddata.com
spec:
  group: science.sneaksanddata.com
  names:
    kind: NexusAlgorithmWorkgroup
    listKind: NexusAlgorithmWorkgroupList
    plural: nexusalgorithmworkgroups
    singular: nexusalgorithmworkgroup
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.cluster"
          name: Cluster
          type: string
        - jsonPath: ".status.conditions[0].status"
          name: Ready
          type: string
        - jsonPath: ".status.conditions[0].reason"
          name: Reason
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: A set of nodes on one shard that algorithms can run on.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              properties:
                affinity:
                  properties:
                    nodeAffinity:
                      x-kubernetes-preserve-unknown-fields: true
                    podAffinity:
                      x-kubernetes-preserve-unknown-fields: true
                    podAntiAffinity:
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                capabilities:
                  additionalProperties:
                    type: boolean
                  type: object
                cluster:
                  description: The shard that the scheduler sends jobs to. Every shard gets a copy.
                  type: string
                description:
                  type: string
                tolerations:
                  items:
                    properties:
                      effect:
                        type: string
                      key:
                        type: string
                      operator:
                        type: string
                      tolerationSeconds:
                        format: int64
                        type: integer
                      value:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
              required:
                - description
                - cluster
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                conditions:
                  items:
                    description: One aspect of the current state of the resource.
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        format: date-time
                        type: string
                      message:
                        description: Details, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The metadata.generation that this was based on.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: The cause of the last transition, in CamelCase, for programs.
                        maxLength: 1024
                        minLength: 1
                        pattern: "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$"
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: The aspect, in CamelCase or as example.com/CamelCase.
                        maxLength: 316
                        pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$"
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machinelearningalgorithms.science.sneaksanddata.com
spec:
  group: science.sneaksanddata.com
  names:
    kind: MachineLearningAlgorithm
    listKind: MachineLearningAlgorithmList
    plural: machinelearningalgorithms
    shortNames:
      - mla
    singular: machinelearningalgorithm
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.syncedToClusters"
          name: Shards
          type: string
        - jsonPath: ".status.conditions[0].status"
          name: Ready
          type: string
        - jsonPath: ".status.conditions[0].reason"
          name: Reason
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: A batch algorithm, as Nexus declared it before v1.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              properties:
                additionalWorkgroups:
                  additionalProperties:
                    type: string
                  type: object
                args:
                  default:
                    - main.py
                    - "--sas-uri={0}"
                    - "--request-id={0}"
                  items:
                    type: string
                  type: array
                command:
                  default: python
                  type: string
                cpuLimit:
                  type: string
                customResources:
                  additionalProperties:
                    type: string
                  type: object
                deadlineSeconds:
                  format: int32
                  maximum: 604800
                  minimum: 10
                  type: integer
                env:
                  items:
                    properties:
                      name:
                        type: string
                      value:
                        type: string
                      valueFrom:
                        properties:
                          configMapKeyRef:
                            properties:
                              key:
                                type: string
                              name:
                                default: ""
                                type: string
                              optional:
                                type: boolean
                            required:
                              - key
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          fieldRef:
                            properties:
                              apiVersion:
                                type: string
                              fieldPath:
                                type: string
                            required:
                              - fieldPath
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          resourceFieldRef:
                            properties:
                              containerName:
                                type: string
                              divisor:
                                anyOf:
                                  - type: integer
                                  - type: string
                                pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                x-kubernetes-int-or-string: true
                              resource:
                                type: string
                            required:
                              - resource
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          secretKeyRef:
                            properties:
                              key:
                                type: string
                              name:
                                default: ""
                                type: string
                              optional:
                                type: boolean
                            required:
                              - key
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                envFrom:
                  items:
                    properties:
                      configMapRef:
                        properties:
                          name:
                            default: ""
                            type: string
                          optional:
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      prefix:
                        type: string
                      secretRef:
                        properties:
                          name:
                            default: ""
                            type: string
                          optional:
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                fatalExitCodes:
                  items:
                    format: int32
                    type: integer
                  type: array
                imageRegistry:
                  type: string
                imageRepository:
                  type: string
                imageTag:
                  type: string
                maximumRetries:
                  format: int32
                  maximum: 512
                  type: integer
                memoryLimit:
                  type: string
                monitoringParameters:
                  items:
                    type: string
                  type: array
                mountDatadogSocket:
                  default: true
                  type: boolean
                speculativeAttempts:
                  format: int32
                  maximum: 10
                  type: integer
                transientExitCodes:
                  items:
                    format: int32
                    type: integer
                  type: array
                workgroup:
                  type: string
                workgroupHost:
                  type: string
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                conditions:
                  items:
                    description: One aspect of the current state of the resource.
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        format: date-time
                        type: string
                      message:
                        description: Details, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The metadata.generation that this was based on.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: The cause of the last transition, in CamelCase, for programs.
                        maxLength: 1024
                        minLength: 1
                        pattern: "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$"
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: The aspect, in CamelCase or as example.com/CamelCase.
                        maxLength: 316
                        pattern: "^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$"
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                syncedConfigurations:
                  description: The ConfigMaps that are copied with it.
                  items:
                    type: string
                  type: array
                syncedSecrets:
                  description: The Secrets that are copied with it.
                  items:
                    type: string
                  type: array
                syncedToClusters:
                  description: The shards that hold its current spec and sources.
                  items:
                    type: string
                  type: array
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
      subresources:
        status: {}
