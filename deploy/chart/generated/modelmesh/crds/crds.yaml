# Written by ./dev manifests.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: predictors.serving.kserve.io
spec:
  group: serving.kserve.io
  names:
    kind: Predictor
    listKind: PredictorList
    plural: predictors
    singular: predictor
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.modelType.name"
          name: Type
          type: string
        - jsonPath: ".status.available"
          name: Available
          type: boolean
        - jsonPath: ".status.activeModelState"
          name: ActiveModel
          type: string
        - jsonPath: ".status.targetModelState"
          name: TargetModel
          type: string
        - jsonPath: ".status.transitionStatus"
          name: Transition
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
      name: v1alpha1
      schema:
        openAPIV3Schema:
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              properties:
                gpu:
                  enum:
                    - required
                    - preferred
                  type: string
                modelType:
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                  required:
                    - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                path:
                  type: string
                protocolVersion:
                  type: string
                runtime:
                  properties:
                    name:
                      type: string
                  required:
                    - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                schemaPath:
                  type: string
                serviceAccountName:
                  type: string
                storage:
                  properties:
                    key:
                      type: string
                    parameters:
                      additionalProperties:
                        type: string
                      type: object
                    path:
                      type: string
                    persistentVolumeClaim:
                      properties:
                        claimName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                        - claimName
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    s3:
                      properties:
                        bucket:
                          type: string
                        secretKey:
                          type: string
                      required:
                        - secretKey
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    schemaPath:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - modelType
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              default:
                activeModelState: Pending
                available: false
                failedCopies: 0
                targetModelState: ""
                totalCopies: 0
                transitionStatus: UpToDate
              properties:
                activeModelState:
                  enum:
                    - ""
                    - Pending
                    - Standby
                    - Loading
                    - Loaded
                    - FailedToLoad
                  type: string
                available:
                  type: boolean
                failedCopies:
                  format: int32
                  type: integer
                grpcEndpoint:
                  type: string
                httpEndpoint:
                  type: string
                lastFailureInfo:
                  properties:
                    location:
                      type: string
                    message:
                      type: string
                    modelId:
                      type: string
                    reason:
                      enum:
                        - ""
                        - ModelLoadFailed
                        - RuntimeUnhealthy
                        - RuntimeDisabled
                        - NoSupportingRuntime
                        - RuntimeNotRecognized
                        - InvalidPredictorSpec
                      type: string
                    time:
                      format: date-time
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                targetModelState:
                  enum:
                    - ""
                    - Pending
                    - Standby
                    - Loading
                    - Loaded
                    - FailedToLoad
                  type: string
                totalCopies:
                  format: int32
                  type: integer
                transitionStatus:
                  enum:
                    - ""
                    - UpToDate
                    - InProgress
                    - BlockedByFailedLoad
                    - InvalidSpec
                  type: string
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
  name: inferenceservices.serving.kserve.io
spec:
  group: serving.kserve.io
  names:
    kind: InferenceService
    listKind: InferenceServiceList
    plural: inferenceservices
    shortNames:
      - isvc
    singular: inferenceservice
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.url"
          name: URL
          type: string
        - jsonPath: ".status.conditions[?(@.type=='Ready')].status"
          name: Ready
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
      name: v1beta1
      schema:
        openAPIV3Schema:
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              properties:
                predictor:
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - predictor
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                url:
                  type: string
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
  name: servingruntimes.serving.kserve.io
spec:
  group: serving.kserve.io
  names:
    kind: ServingRuntime
    listKind: ServingRuntimeList
    plural: servingruntimes
    singular: servingruntime
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.disabled"
          name: Disabled
          type: boolean
        - jsonPath: ".spec.supportedModelFormats[*].name"
          name: ModelType
          type: string
        - jsonPath: ".spec.containers[*].name"
          name: Containers
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
      name: v1alpha1
      schema:
        openAPIV3Schema:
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
                  x-kubernetes-preserve-unknown-fields: true
                annotations:
                  additionalProperties:
                    type: string
                  type: object
                builtInAdapter:
                  properties:
                    env:
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    memBufferBytes:
                      format: int64
                      type: integer
                    modelLoadingTimeoutMillis:
                      format: int64
                      type: integer
                    runtimeManagementPort:
                      format: int64
                      type: integer
                    serverType:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                containers:
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                disabled:
                  type: boolean
                grpcDataEndpoint:
                  type: string
                grpcEndpoint:
                  type: string
                httpDataEndpoint:
                  type: string
                imagePullSecrets:
                  items:
                    properties:
                      name:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                labels:
                  additionalProperties:
                    type: string
                  type: object
                multiModel:
                  type: boolean
                nodeSelector:
                  additionalProperties:
                    type: string
                  type: object
                protocolVersions:
                  items:
                    type: string
                  type: array
                replicas:
                  format: int32
                  maximum: 65535
                  minimum: 0
                  type: integer
                storageHelper:
                  properties:
                    disabled:
                      type: boolean
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                supportedModelFormats:
                  items:
                    properties:
                      autoSelect:
                        type: boolean
                      name:
                        type: string
                      priority:
                        format: int32
                        type: integer
                      version:
                        type: string
                    required:
                      - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                tolerations:
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                volumes:
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
              required:
                - containers
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterservingruntimes.serving.kserve.io
spec:
  group: serving.kserve.io
  names:
    kind: ClusterServingRuntime
    listKind: ClusterServingRuntimeList
    plural: clusterservingruntimes
    singular: clusterservingruntime
  scope: Cluster
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.disabled"
          name: Disabled
          type: boolean
        - jsonPath: ".spec.supportedModelFormats[*].name"
          name: ModelType
          type: string
        - jsonPath: ".spec.containers[*].name"
          name: Containers
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
      name: v1alpha1
      schema:
        openAPIV3Schema:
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
                  x-kubernetes-preserve-unknown-fields: true
                annotations:
                  additionalProperties:
                    type: string
                  type: object
                builtInAdapter:
                  properties:
                    env:
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    memBufferBytes:
                      format: int64
                      type: integer
                    modelLoadingTimeoutMillis:
                      format: int64
                      type: integer
                    runtimeManagementPort:
                      format: int64
                      type: integer
                    serverType:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                containers:
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                disabled:
                  type: boolean
                grpcDataEndpoint:
                  type: string
                grpcEndpoint:
                  type: string
                httpDataEndpoint:
                  type: string
                imagePullSecrets:
                  items:
                    properties:
                      name:
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                labels:
                  additionalProperties:
                    type: string
                  type: object
                multiModel:
                  type: boolean
                nodeSelector:
                  additionalProperties:
                    type: string
                  type: object
                protocolVersions:
                  items:
                    type: string
                  type: array
                replicas:
                  format: int32
                  maximum: 65535
                  minimum: 0
                  type: integer
                storageHelper:
                  properties:
                    disabled:
                      type: boolean
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                supportedModelFormats:
                  items:
                    properties:
                      autoSelect:
                        type: boolean
                      name:
                        type: string
                      priority:
                        format: int32
                        type: integer
                      version:
                        type: string
                    required:
                      - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                tolerations:
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                volumes:
                  items:
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
              required:
                - containers
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
