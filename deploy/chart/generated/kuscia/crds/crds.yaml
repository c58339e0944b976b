# Written by ./dev manifests.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kusciajobs.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: KusciaJob
    listKind: KusciaJobList
    plural: kusciajobs
    shortNames:
      - kj
    singular: kusciajob
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.startTime"
          name: StartTime
          type: date
        - jsonPath: ".status.completionTime"
          name: CompletionTime
          type: date
        - jsonPath: ".status.lastReconcileTime"
          name: LastReconcileTime
          type: date
        - jsonPath: ".status.phase"
          name: Phase
          type: string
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
                flowID:
                  type: string
                initiator:
                  type: string
                maxParallelism:
                  default: 1
                  format: int64
                  maximum: 128
                  minimum: 1
                  type: integer
                scheduleMode:
                  default: Strict
                  description: After a failure, Strict stops at once, and BestEffort runs what it still can.
                  enum:
                    - Strict
                    - BestEffort
                  type: string
                tasks:
                  items:
                    properties:
                      alias:
                        description: Its name within the job.
                        type: string
                      appImage:
                        type: string
                      dependencies:
                        description: The aliases that must succeed first.
                        items:
                          type: string
                        maxItems: 128
                        minItems: 1
                        type: array
                      parties:
                        items:
                          properties:
                            bandwidthLimits:
                              items:
                                properties:
                                  destinationID:
                                    type: string
                                  limitKBps:
                                    format: int64
                                    type: integer
                                required:
                                  - destinationID
                                  - limitKBps
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            domainID:
                              type: string
                            resources:
                              description: "For the party as a whole: it is split over its containers and replicas."
                              properties:
                                claims:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                limits:
                                  additionalProperties:
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            role:
                              type: string
                          required:
                            - domainID
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      priority:
                        description: Of the steps that are ready, the highest starts first.
                        format: int64
                        type: integer
                      scheduleConfig:
                        properties:
                          lifecycleSeconds:
                            description: How long the task may wait to be scheduled; by default 300.
                            format: int64
                            type: integer
                          minReservedMembers:
                            description: How many parties must start, and succeed; by default all.
                            format: int64
                            minimum: 1
                            type: integer
                          resourceReservedSeconds:
                            description: How long a party keeps room while it waits for the others; by default 30.
                            format: int64
                            type: integer
                          retryIntervalSeconds:
                            description: The wait after a failed reservation; by default 30.
                            format: int64
                            type: integer
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      taskID:
                        description: The name of its KusciaTask; generated if empty.
                        type: string
                      taskInputConfig:
                        type: string
                      tolerable:
                        default: false
                        description: The job can succeed though this step fails.
                        type: boolean
                    required:
                      - alias
                      - appImage
                      - taskInputConfig
                      - parties
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  maxItems: 128
                  minItems: 1
                  type: array
              required:
                - initiator
                - tasks
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                approveStatus:
                  additionalProperties:
                    type: string
                  type: object
                completionTime:
                  format: date-time
                  type: string
                conditions:
                  items:
                    properties:
                      lastTransitionTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        type: string
                      type:
                        type: string
                    required:
                      - type
                      - status
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                lastReconcileTime:
                  format: date-time
                  type: string
                message:
                  type: string
                partyTaskCreateStatus:
                  additionalProperties:
                    items:
                      properties:
                        domainID:
                          type: string
                        message:
                          type: string
                        phase:
                          type: string
                        role:
                          type: string
                      required:
                        - domainID
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  type: object
                phase:
                  type: string
                reason:
                  type: string
                stageStatus:
                  additionalProperties:
                    type: string
                  type: object
                startTime:
                  format: date-time
                  type: string
                taskStatus:
                  additionalProperties:
                    type: string
                  type: object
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
  name: kusciatasks.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: KusciaTask
    listKind: KusciaTaskList
    plural: kusciatasks
    shortNames:
      - kt
    singular: kusciatask
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.startTime"
          name: StartTime
          type: date
        - jsonPath: ".status.completionTime"
          name: CompletionTime
          type: date
        - jsonPath: ".status.lastReconcileTime"
          name: LastReconcileTime
          type: date
        - jsonPath: ".status.phase"
          name: Phase
          type: string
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
                initiator:
                  type: string
                parties:
                  items:
                    properties:
                      appImageRef:
                        type: string
                      bandwidthLimits:
                        items:
                          properties:
                            destinationID:
                              type: string
                            limitKBps:
                              format: int64
                              type: integer
                          required:
                            - destinationID
                            - limitKBps
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      domainID:
                        type: string
                      minReservedPods:
                        description: How many of its pods must start, and succeed; by default all.
                        format: int64
                        type: integer
                      role:
                        type: string
                      template:
                        description: Laid over the AppImage's template.
                        properties:
                          replicas:
                            format: int32
                            type: integer
                          spec:
                            properties:
                              affinity:
                                x-kubernetes-preserve-unknown-fields: true
                              containers:
                                items:
                                  properties:
                                    args:
                                      items:
                                        type: string
                                      type: array
                                    command:
                                      items:
                                        type: string
                                      type: array
                                    configVolumeMounts:
                                      items:
                                        properties:
                                          mountPath:
                                            type: string
                                          subPath:
                                            description: A key of configTemplates.
                                            type: string
                                        required:
                                          - mountPath
                                          - subPath
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    env:
                                      items:
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    envFrom:
                                      items:
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    imagePullPolicy:
                                      type: string
                                    livenessProbe:
                                      x-kubernetes-preserve-unknown-fields: true
                                    metricProbe:
                                      properties:
                                        path:
                                          type: string
                                        port:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    name:
                                      type: string
                                    ports:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          port:
                                            description: Ignored for our own pods, whose ports are allocated.
                                            format: int32
                                            type: integer
                                          protocol:
                                            default: HTTP
                                            enum:
                                              - HTTP
                                              - GRPC
                                            type: string
                                          scope:
                                            default: Local
                                            description: "Who can reach it: other domains, this domain, or only the pod."
                                            enum:
                                              - Cluster
                                              - Domain
                                              - Local
                                            type: string
                                        required:
                                          - name
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    readinessProbe:
                                      x-kubernetes-preserve-unknown-fields: true
                                    resources:
                                      properties:
                                        claims:
                                          items:
                                            x-kubernetes-preserve-unknown-fields: true
                                          type: array
                                        limits:
                                          additionalProperties:
                                            anyOf:
                                              - type: integer
                                              - type: string
                                            pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            anyOf:
                                              - type: integer
                                              - type: string
                                            pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    securityContext:
                                      x-kubernetes-preserve-unknown-fields: true
                                    startupProbe:
                                      x-kubernetes-preserve-unknown-fields: true
                                    workingDir:
                                      type: string
                                  required:
                                    - name
                                    - workingDir
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              restartPolicy:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - domainID
                      - appImageRef
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                scheduleConfig:
                  properties:
                    lifecycleSeconds:
                      description: How long the task may wait to be scheduled; by default 300.
                      format: int64
                      type: integer
                    minReservedMembers:
                      description: How many parties must start, and succeed; by default all.
                      format: int64
                      minimum: 1
                      type: integer
                    resourceReservedSeconds:
                      description: How long a party keeps room while it waits for the others; by default 30.
                      format: int64
                      type: integer
                    retryIntervalSeconds:
                      description: The wait after a failed reservation; by default 30.
                      format: int64
                      type: integer
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                taskInputConfig:
                  description: Handed to the application as it is.
                  type: string
              required:
                - initiator
                - taskInputConfig
                - parties
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                allocatedPorts:
                  items:
                    properties:
                      domainID:
                        type: string
                      namedPort:
                        additionalProperties:
                          format: int32
                          type: integer
                        type: object
                      role:
                        type: string
                    required:
                      - domainID
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                completionTime:
                  format: date-time
                  type: string
                conditions:
                  items:
                    properties:
                      lastTransitionTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        type: string
                      type:
                        type: string
                    required:
                      - type
                      - status
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                lastReconcileTime:
                  format: date-time
                  type: string
                message:
                  type: string
                partyTaskStatus:
                  items:
                    properties:
                      domainID:
                        type: string
                      message:
                        type: string
                      phase:
                        type: string
                      role:
                        type: string
                    required:
                      - domainID
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                phase:
                  type: string
                podStatuses:
                  additionalProperties:
                    properties:
                      createTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      namespace:
                        type: string
                      nodeName:
                        type: string
                      podName:
                        type: string
                      podPhase:
                        type: string
                      readyTime:
                        format: date-time
                        type: string
                      reason:
                        type: string
                      scheduleTime:
                        format: date-time
                        type: string
                      startTime:
                        format: date-time
                        type: string
                      terminationLog:
                        type: string
                    required:
                      - namespace
                      - podName
                      - podPhase
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: object
                progress:
                  type: number
                reason:
                  type: string
                serviceStatuses:
                  additionalProperties:
                    properties:
                      createTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      namespace:
                        type: string
                      portName:
                        type: string
                      portNumber:
                        format: int32
                        type: integer
                      readyTime:
                        format: date-time
                        type: string
                      reason:
                        type: string
                      scope:
                        type: string
                      serviceName:
                        type: string
                    required:
                      - namespace
                      - serviceName
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: object
                startTime:
                  format: date-time
                  type: string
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
  name: taskresourcegroups.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: TaskResourceGroup
    listKind: TaskResourceGroupList
    plural: taskresourcegroups
    shortNames:
      - trg
    singular: taskresourcegroup
  scope: Cluster
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.minReservedMembers"
          name: MinReservedMembers
          type: integer
        - jsonPath: ".status.phase"
          name: Phase
          type: string
        - jsonPath: ".status.startTime"
          name: StartTime
          type: date
        - jsonPath: ".status.completionTime"
          name: CompletionTime
          type: date
        - jsonPath: ".status.lastTransitionTime"
          name: LastTransitionTime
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
                initiator:
                  type: string
                lifecycleSeconds:
                  format: int64
                  type: integer
                minReservedMembers:
                  description: How many parties must have room.
                  format: int64
                  minimum: 1
                  type: integer
                outOfControlledParties:
                  description: Partners.
                  items:
                    properties:
                      domainID:
                        type: string
                      minReservedPods:
                        format: int64
                        type: integer
                      pods:
                        items:
                          properties:
                            name:
                              type: string
                          required:
                            - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      role:
                        type: string
                      taskResourceName:
                        type: string
                    required:
                      - domainID
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                parties:
                  description: Those that this control plane runs.
                  items:
                    properties:
                      domainID:
                        type: string
                      minReservedPods:
                        format: int64
                        type: integer
                      pods:
                        items:
                          properties:
                            name:
                              type: string
                          required:
                            - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      role:
                        type: string
                      taskResourceName:
                        type: string
                    required:
                      - domainID
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                resourceReservedSeconds:
                  format: int64
                  type: integer
                retryIntervalSeconds:
                  format: int64
                  type: integer
              required:
                - initiator
                - minReservedMembers
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                completionTime:
                  format: date-time
                  type: string
                conditions:
                  items:
                    properties:
                      lastTransitionTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        type: string
                      type:
                        type: string
                    required:
                      - type
                      - status
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                lastTransitionTime:
                  format: date-time
                  type: string
                phase:
                  type: string
                retryCount:
                  format: int64
                  type: integer
                startTime:
                  format: date-time
                  type: string
              required:
                - phase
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
  name: taskresources.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: TaskResource
    listKind: TaskResourceList
    plural: taskresources
    shortNames:
      - tr
    singular: taskresource
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.minReservedPods"
          name: MinReservedPods
          type: integer
        - jsonPath: ".status.phase"
          name: Phase
          type: string
        - jsonPath: ".status.startTime"
          name: StartTime
          type: date
        - jsonPath: ".status.completionTime"
          name: CompletionTime
          type: date
        - jsonPath: ".status.lastTransitionTime"
          name: LastTransitionTime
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
                initiator:
                  type: string
                minReservedPods:
                  format: int64
                  minimum: 1
                  type: integer
                pods:
                  items:
                    properties:
                      name:
                        type: string
                      resources:
                        properties:
                          claims:
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          limits:
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              anyOf:
                                - type: integer
                                - type: string
                              pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                resourceReservedSeconds:
                  format: int64
                  type: integer
                role:
                  type: string
              required:
                - minReservedPods
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                completionTime:
                  format: date-time
                  type: string
                conditions:
                  items:
                    properties:
                      lastTransitionTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        type: string
                      type:
                        type: string
                    required:
                      - type
                      - status
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                lastTransitionTime:
                  format: date-time
                  type: string
                phase:
                  type: string
                startTime:
                  format: date-time
                  type: string
              required:
                - phase
              type: object
              x-kubernetes-preserve-unknown-fields: true
          required:
            - spec
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appimages.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: AppImage
    listKind: AppImageList
    plural: appimages
    shortNames:
      - aimg
    singular: appimage
  scope: Cluster
  versions:
    - name: v1alpha1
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
                configTemplates:
                  additionalProperties:
                    type: string
                  description: Files that the node's agent renders into the pod.
                  type: object
                deployTemplates:
                  items:
                    properties:
                      name:
                        type: string
                      networkPolicy:
                        description: Which roles may reach which ports.
                        properties:
                          ingresses:
                            items:
                              properties:
                                from:
                                  properties:
                                    roles:
                                      items:
                                        type: string
                                      type: array
                                  required:
                                    - roles
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                ports:
                                  items:
                                    properties:
                                      port:
                                        type: string
                                    required:
                                      - port
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                              required:
                                - from
                                - ports
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        required:
                          - ingresses
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      replicas:
                        format: int32
                        type: integer
                      role:
                        description: The roles that it is for, joined by commas; empty for any.
                        type: string
                      spec:
                        properties:
                          affinity:
                            x-kubernetes-preserve-unknown-fields: true
                          containers:
                            items:
                              properties:
                                args:
                                  items:
                                    type: string
                                  type: array
                                command:
                                  items:
                                    type: string
                                  type: array
                                configVolumeMounts:
                                  items:
                                    properties:
                                      mountPath:
                                        type: string
                                      subPath:
                                        description: A key of configTemplates.
                                        type: string
                                    required:
                                      - mountPath
                                      - subPath
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                env:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                envFrom:
                                  items:
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                imagePullPolicy:
                                  type: string
                                livenessProbe:
                                  x-kubernetes-preserve-unknown-fields: true
                                metricProbe:
                                  properties:
                                    path:
                                      type: string
                                    port:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                name:
                                  type: string
                                ports:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      port:
                                        description: Ignored for our own pods, whose ports are allocated.
                                        format: int32
                                        type: integer
                                      protocol:
                                        default: HTTP
                                        enum:
                                          - HTTP
                                          - GRPC
                                        type: string
                                      scope:
                                        default: Local
                                        description: "Who can reach it: other domains, this domain, or only the pod."
                                        enum:
                                          - Cluster
                                          - Domain
                                          - Local
                                        type: string
                                    required:
                                      - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                readinessProbe:
                                  x-kubernetes-preserve-unknown-fields: true
                                resources:
                                  properties:
                                    claims:
                                      items:
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    limits:
                                      additionalProperties:
                                        anyOf:
                                          - type: integer
                                          - type: string
                                        pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
                                        anyOf:
                                          - type: integer
                                          - type: string
                                        pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                        x-kubernetes-int-or-string: true
                                      type: object
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                securityContext:
                                  x-kubernetes-preserve-unknown-fields: true
                                startupProbe:
                                  x-kubernetes-preserve-unknown-fields: true
                                workingDir:
                                  type: string
                              required:
                                - name
                                - workingDir
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          restartPolicy:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - name
                      - spec
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                image:
                  properties:
                    id:
                      type: string
                    name:
                      type: string
                    sign:
                      type: string
                    tag:
                      type: string
                  required:
                    - name
                    - tag
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - image
                - deployTemplates
              type: object
              x-kubernetes-preserve-unknown-fields: true
          required:
            - spec
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: domainappimages.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: DomainAppImage
    listKind: DomainAppImageList
    plural: domainappimages
    shortNames:
      - daimg
    singular: domainappimage
  scope: Namespaced
  versions:
    - name: v1alpha1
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
                images:
                  items:
                    properties:
                      id:
                        type: string
                      sign:
                        type: string
                      tag:
                        type: string
                    required:
                      - tag
                      - id
                      - sign
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
              type: object
              x-kubernetes-preserve-unknown-fields: true
          required:
            - spec
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: domains.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: Domain
    listKind: DomainList
    plural: domains
    singular: domain
  scope: Cluster
  versions:
    - name: v1alpha1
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
                authCenter:
                  description: Asks for a route from this domain to the one that runs the controllers. Read once.
                  properties:
                    authenticationType:
                      enum:
                        - Token
                        - MTLS
                        - None
                      type: string
                    tokenGenMethod:
                      enum:
                        - RSA-GEN
                        - RAND-GEN
                        - UID-RSA-GEN
                      type: string
                  required:
                    - authenticationType
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                cert:
                  description: Base64 of a PEM certificate with an RSA key.
                  type: string
                interConnProtocols:
                  description: kuscia or bfia. Only the first counts.
                  items:
                    type: string
                  type: array
                master:
                  description: The domain whose control plane runs a partner.
                  type: string
                resourceQuota:
                  properties:
                    podMaxCount:
                      description: The most pods in a local domain's namespace.
                      format: int64
                      minimum: 0
                      type: integer
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                role:
                  description: Empty, or partner for a domain that another control plane runs.
                  type: string
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                deployTokenStatuses:
                  items:
                    description: Lets one node enrol in the domain.
                    properties:
                      lastTransitionTime:
                        format: date-time
                        type: string
                      state:
                        description: used or unused.
                        type: string
                      token:
                        type: string
                    required:
                      - token
                      - state
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                nodeStatuses:
                  items:
                    properties:
                      lastHeartbeatTime:
                        format: date-time
                        type: string
                      lastTransitionTime:
                        format: date-time
                        type: string
                      name:
                        type: string
                      status:
                        type: string
                      version:
                        type: string
                    required:
                      - name
                      - status
                      - version
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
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
  name: clusterdomainroutes.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: ClusterDomainRoute
    listKind: ClusterDomainRouteList
    plural: clusterdomainroutes
    shortNames:
      - cdr
    singular: clusterdomainroute
  scope: Cluster
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.source"
          name: Source
          type: string
        - jsonPath: ".spec.destination"
          name: Destination
          type: string
        - jsonPath: ".spec.endpoint.host"
          name: Host
          type: string
        - jsonPath: ".spec.authenticationType"
          name: Authentication
          type: string
        - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
          name: Ready
          type: string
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
                authenticationType:
                  description: Token, MTLS or None.
                  type: string
                bodyEncryption:
                  properties:
                    algorithm:
                      enum:
                        - AES
                        - SM4
                      type: string
                  required:
                    - algorithm
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                destination:
                  description: The domain that is called.
                  type: string
                endpoint:
                  description: Where the destination's gateways listen. A change discards the route's tokens.
                  properties:
                    host:
                      description: A host name or an IPv4 address.
                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?(\\.[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?)*)?$"
                      type: string
                    ports:
                      items:
                        properties:
                          isTLS:
                            type: boolean
                          name:
                            type: string
                          pathPrefix:
                            type: string
                          port:
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          protocol:
                            enum:
                              - HTTP
                              - GRPC
                            type: string
                        required:
                          - name
                          - protocol
                          - port
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                interConnProtocol:
                  type: string
                mTLSConfig:
                  properties:
                    sourceClientCert:
                      type: string
                    sourceClientPrivateKey:
                      type: string
                    tlsCA:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                requestHeadersToAdd:
                  additionalProperties:
                    type: string
                  type: object
                source:
                  description: The domain that calls.
                  type: string
                sourceWhiteIPList:
                  items:
                    type: string
                  type: array
                tokenConfig:
                  properties:
                    destinationPublicKey:
                      description: Filled in from the destination's certificate.
                      type: string
                    rollingUpdatePeriod:
                      description: Seconds between tokens; 0 for never.
                      format: int64
                      minimum: 0
                      type: integer
                    sourcePublicKey:
                      description: Filled in from the source's certificate.
                      type: string
                    tokenGenMethod:
                      enum:
                        - RSA-GEN
                        - UID-RSA-GEN
                      type: string
                  required:
                    - tokenGenMethod
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                transit:
                  properties:
                    domain:
                      properties:
                        domainID:
                          type: string
                      required:
                        - domainID
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    transitMethod:
                      enum:
                        - THIRD-DOMAIN
                        - REVERSE-TUNNEL
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - source
                - destination
                - authenticationType
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                conditions:
                  items:
                    properties:
                      lastTransitionTime:
                        format: date-time
                        type: string
                      lastUpdateTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        type: string
                      type:
                        type: string
                    required:
                      - type
                      - status
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                endpointStatuses:
                  additionalProperties:
                    properties:
                      endpointHealthy:
                        type: boolean
                    required:
                      - endpointHealthy
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: object
                tokenStatus:
                  properties:
                    destinationTokens:
                      items:
                        properties:
                          effectiveInstances:
                            items:
                              type: string
                            type: array
                          expirationTime:
                            format: date-time
                            type: string
                          heartBeatTime:
                            format: date-time
                            type: string
                          isReady:
                            type: boolean
                          revision:
                            format: int64
                            type: integer
                          revisionTime:
                            format: date-time
                            type: string
                          token:
                            type: string
                        required:
                          - isReady
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    revision:
                      format: int64
                      type: integer
                    revisionTime:
                      format: date-time
                      type: string
                    sourceTokens:
                      items:
                        properties:
                          effectiveInstances:
                            items:
                              type: string
                            type: array
                          expirationTime:
                            format: date-time
                            type: string
                          heartBeatTime:
                            format: date-time
                            type: string
                          isReady:
                            type: boolean
                          revision:
                            format: int64
                            type: integer
                          revisionTime:
                            format: date-time
                            type: string
                          token:
                            type: string
                        required:
                          - isReady
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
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
  name: domainroutes.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: DomainRoute
    listKind: DomainRouteList
    plural: domainroutes
    shortNames:
      - dr
    singular: domainroute
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.source"
          name: Source
          type: string
        - jsonPath: ".spec.destination"
          name: Destination
          type: string
        - jsonPath: ".spec.endpoint.host"
          name: Host
          type: string
        - jsonPath: ".spec.authenticationType"
          name: Authentication
          type: string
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
                authenticationType:
                  description: Token, MTLS or None.
                  type: string
                bodyEncryption:
                  properties:
                    algorithm:
                      enum:
                        - AES
                        - SM4
                      type: string
                  required:
                    - algorithm
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                destination:
                  description: The domain that is called.
                  type: string
                endpoint:
                  description: Where the destination's gateways listen. A change discards the route's tokens.
                  properties:
                    host:
                      description: A host name or an IPv4 address.
                      pattern: "^([A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?(\\.[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?)*)?$"
                      type: string
                    ports:
                      items:
                        properties:
                          isTLS:
                            type: boolean
                          name:
                            type: string
                          pathPrefix:
                            type: string
                          port:
                            format: int32
                            maximum: 65535
                            minimum: 1
                            type: integer
                          protocol:
                            enum:
                              - HTTP
                              - GRPC
                            type: string
                        required:
                          - name
                          - protocol
                          - port
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                interConnProtocol:
                  type: string
                mTLSConfig:
                  properties:
                    sourceClientCert:
                      type: string
                    sourceClientPrivateKey:
                      type: string
                    tlsCA:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                requestHeadersToAdd:
                  additionalProperties:
                    type: string
                  type: object
                source:
                  description: The domain that calls.
                  type: string
                sourceWhiteIPList:
                  items:
                    type: string
                  type: array
                tokenConfig:
                  properties:
                    destinationPublicKey:
                      description: Filled in from the destination's certificate.
                      type: string
                    rollingUpdatePeriod:
                      description: Seconds between tokens; 0 for never.
                      format: int64
                      minimum: 0
                      type: integer
                    sourcePublicKey:
                      description: Filled in from the source's certificate.
                      type: string
                    tokenGenMethod:
                      enum:
                        - RSA-GEN
                        - UID-RSA-GEN
                      type: string
                  required:
                    - tokenGenMethod
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                transit:
                  properties:
                    domain:
                      properties:
                        domainID:
                          type: string
                      required:
                        - domainID
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    transitMethod:
                      enum:
                        - THIRD-DOMAIN
                        - REVERSE-TUNNEL
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - source
                - destination
                - authenticationType
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                isDestinationAuthorized:
                  type: boolean
                isDestinationUnreachable:
                  type: boolean
                tokenStatus:
                  properties:
                    revisionInitializer:
                      type: string
                    revisionToken:
                      properties:
                        effectiveInstances:
                          items:
                            type: string
                          type: array
                        expirationTime:
                          format: date-time
                          type: string
                        heartBeatTime:
                          format: date-time
                          type: string
                        isReady:
                          type: boolean
                        revision:
                          format: int64
                          type: integer
                        revisionTime:
                          format: date-time
                          type: string
                        token:
                          type: string
                      required:
                        - isReady
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    tokens:
                      items:
                        properties:
                          effectiveInstances:
                            items:
                              type: string
                            type: array
                          expirationTime:
                            format: date-time
                            type: string
                          heartBeatTime:
                            format: date-time
                            type: string
                          isReady:
                            type: boolean
                          revision:
                            format: int64
                            type: integer
                          revisionTime:
                            format: date-time
                            type: string
                          token:
                            type: string
                        required:
                          - isReady
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - isDestinationAuthorized
                - isDestinationUnreachable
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
  name: gateways.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: Gateway
    listKind: GatewayList
    plural: gateways
    shortNames:
      - gw
    singular: gateway
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".metadata.creationTimestamp"
          name: CreationTime
          type: string
        - jsonPath: ".status.uptime"
          name: UpTime
          type: string
        - jsonPath: ".status.heartbeatTime"
          name: HeartbeatTime
          type: string
        - jsonPath: ".status.address"
          name: Address
          type: string
        - jsonPath: ".status.version"
          name: Version
          type: string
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
            status:
              properties:
                address:
                  type: string
                heartbeatTime:
                  format: date-time
                  type: string
                networkStatus:
                  items:
                    properties:
                      healthyEndpointsCount:
                        format: int64
                        type: integer
                      name:
                        type: string
                      totalEndpointsCount:
                        format: int64
                        type: integer
                      type:
                        type: string
                    required:
                      - name
                      - type
                      - totalEndpointsCount
                      - healthyEndpointsCount
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                publicKey:
                  type: string
                uptime:
                  format: date-time
                  type: string
                version:
                  type: string
              required:
                - address
                - version
                - publicKey
                - uptime
                - heartbeatTime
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
  name: interopconfigs.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: InteropConfig
    listKind: InteropConfigList
    plural: interopconfigs
    shortNames:
      - interop
    singular: interopconfig
  scope: Cluster
  versions:
    - name: v1alpha1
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
                host:
                  description: The partner.
                  type: string
                members:
                  description: The local domains that work with it.
                  items:
                    type: string
                  type: array
              required:
                - host
                - members
              type: object
              x-kubernetes-preserve-unknown-fields: true
          required:
            - spec
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: domaindatas.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: DomainData
    listKind: DomainDataList
    plural: domaindatas
    shortNames:
      - kdd
    singular: domaindata
  scope: Namespaced
  versions:
    - name: v1alpha1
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
                attributes:
                  additionalProperties:
                    type: string
                  type: object
                author:
                  description: The domain whose namespace holds the original.
                  type: string
                columns:
                  items:
                    properties:
                      comment:
                        type: string
                      name:
                        type: string
                      notNullable:
                        type: boolean
                      type:
                        type: string
                    required:
                      - name
                      - type
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                dataSource:
                  type: string
                fileFormat:
                  type: string
                name:
                  type: string
                partitions:
                  properties:
                    fields:
                      items:
                        properties:
                          comment:
                            type: string
                          name:
                            type: string
                          notNullable:
                            type: boolean
                          type:
                            type: string
                        required:
                          - name
                          - type
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    type:
                      type: string
                  required:
                    - type
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                relativeURI:
                  type: string
                type:
                  type: string
                vendor:
                  description: Who made it; grant on a grantee's copy.
                  type: string
              required:
                - author
                - name
                - type
                - dataSource
                - relativeURI
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                conditions:
                  items:
                    properties:
                      lastUpdateTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        type: string
                    required:
                      - status
                      - reason
                      - lastUpdateTime
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                phase:
                  enum:
                    - Available
                    - Unavailable
                    - Unknown
                  type: string
              required:
                - phase
                - conditions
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
  name: domaindatagrants.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: DomainDataGrant
    listKind: DomainDataGrantList
    plural: domaindatagrants
    shortNames:
      - ddg
    singular: domaindatagrant
  scope: Namespaced
  versions:
    - name: v1alpha1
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
                author:
                  description: The domain that grants.
                  type: string
                description:
                  additionalProperties:
                    type: string
                  type: object
                domainDataID:
                  description: The name of the author's DomainData.
                  type: string
                grantDomain:
                  description: The domain that may use it.
                  type: string
                limit:
                  description: Only expirationTime and useCount affect the grant's phase.
                  properties:
                    components:
                      items:
                        type: string
                      type: array
                    expirationTime:
                      format: date-time
                      type: string
                    flowID:
                      type: string
                    grantMode:
                      items:
                        enum:
                          - normal
                          - metadata
                          - file
                        type: string
                      type: array
                    initiator:
                      type: string
                    inputConfig:
                      type: string
                    useCount:
                      format: int64
                      type: integer
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                signature:
                  description: Base64 of the author's RSA signature of the rest of the spec.
                  type: string
              required:
                - author
                - domainDataID
                - grantDomain
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                message:
                  type: string
                phase:
                  enum:
                    - Ready
                    - Unavailable
                    - Unknown
                  type: string
                use_records:
                  items:
                    properties:
                      component:
                        type: string
                      grant_domain:
                        type: string
                      output:
                        type: string
                      use_time:
                        format: date-time
                        type: string
                    required:
                      - use_time
                      - grant_domain
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
              required:
                - phase
                - message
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
  name: kusciadeployments.kuscia.secretflow
spec:
  group: kuscia.secretflow
  names:
    kind: KusciaDeployment
    listKind: KusciaDeploymentList
    plural: kusciadeployments
    shortNames:
      - kd
    singular: kusciadeployment
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.totalParties"
          name: TotalParties
          type: integer
        - jsonPath: ".status.availableParties"
          name: AvailableParties
          type: integer
        - jsonPath: ".status.phase"
          name: Phase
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
                initiator:
                  description: The domain of one of the parties.
                  type: string
                inputConfig:
                  description: Given to every container as INPUT_CONFIG.
                  type: string
                parties:
                  items:
                    properties:
                      appImageRef:
                        type: string
                      domainID:
                        type: string
                      role:
                        description: Picks one of the AppImage's templates.
                        type: string
                      serviceNamePrefix:
                        description: Replaces the Deployment's name in those of its Services.
                        type: string
                      template:
                        properties:
                          replicas:
                            format: int32
                            type: integer
                          spec:
                            description: Only affinity, and the resources of containers by name, are used.
                            properties:
                              affinity:
                                x-kubernetes-preserve-unknown-fields: true
                              containers:
                                items:
                                  properties:
                                    args:
                                      items:
                                        type: string
                                      type: array
                                    command:
                                      items:
                                        type: string
                                      type: array
                                    configVolumeMounts:
                                      items:
                                        properties:
                                          mountPath:
                                            type: string
                                          subPath:
                                            description: A key of configTemplates.
                                            type: string
                                        required:
                                          - mountPath
                                          - subPath
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    env:
                                      items:
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    envFrom:
                                      items:
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    imagePullPolicy:
                                      type: string
                                    livenessProbe:
                                      x-kubernetes-preserve-unknown-fields: true
                                    metricProbe:
                                      properties:
                                        path:
                                          type: string
                                        port:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    name:
                                      type: string
                                    ports:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          port:
                                            description: Ignored for our own pods, whose ports are allocated.
                                            format: int32
                                            type: integer
                                          protocol:
                                            default: HTTP
                                            enum:
                                              - HTTP
                                              - GRPC
                                            type: string
                                          scope:
                                            default: Local
                                            description: "Who can reach it: other domains, this domain, or only the pod."
                                            enum:
                                              - Cluster
                                              - Domain
                                              - Local
                                            type: string
                                        required:
                                          - name
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    readinessProbe:
                                      x-kubernetes-preserve-unknown-fields: true
                                    resources:
                                      properties:
                                        claims:
                                          items:
                                            x-kubernetes-preserve-unknown-fields: true
                                          type: array
                                        limits:
                                          additionalProperties:
                                            anyOf:
                                              - type: integer
                                              - type: string
                                            pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            anyOf:
                                              - type: integer
                                              - type: string
                                            pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    securityContext:
                                      x-kubernetes-preserve-unknown-fields: true
                                    startupProbe:
                                      x-kubernetes-preserve-unknown-fields: true
                                    workingDir:
                                      type: string
                                  required:
                                    - name
                                    - workingDir
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              restartPolicy:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          strategy:
                            properties:
                              rollingUpdate:
                                properties:
                                  maxSurge:
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    x-kubernetes-int-or-string: true
                                  maxUnavailable:
                                    anyOf:
                                      - type: integer
                                      - type: string
                                    x-kubernetes-int-or-string: true
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - domainID
                      - appImageRef
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
              required:
                - initiator
                - inputConfig
                - parties
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                availableParties:
                  format: int64
                  type: integer
                lastReconcileTime:
                  format: date-time
                  type: string
                message:
                  type: string
                partyDeploymentStatuses:
                  additionalProperties:
                    additionalProperties:
                      properties:
                        availableReplicas:
                          format: int32
                          type: integer
                        conditions:
                          items:
                            properties:
                              lastTransitionTime:
                                format: date-time
                                type: string
                              lastUpdateTime:
                                format: date-time
                                type: string
                              message:
                                type: string
                              reason:
                                type: string
                              status:
                                type: string
                              type:
                                type: string
                            required:
                              - type
                              - status
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        creationTimestamp:
                          format: date-time
                          type: string
                        phase:
                          type: string
                        replicas:
                          format: int32
                          type: integer
                        role:
                          type: string
                        unavailableReplicas:
                          format: int32
                          type: integer
                        updatedReplicas:
                          format: int32
                          type: integer
                      required:
                        - replicas
                        - updatedReplicas
                        - availableReplicas
                        - unavailableReplicas
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: object
                  type: object
                phase:
                  description: Progressing, PartialAvailable, Available or Failed.
                  type: string
                reason:
                  type: string
                totalParties:
                  format: int64
                  type: integer
              required:
                - totalParties
                - availableParties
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
