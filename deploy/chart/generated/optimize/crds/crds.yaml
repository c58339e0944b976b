# Written by ./dev manifests.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: experiments.optimize.stormforge.io
spec:
  group: optimize.stormforge.io
  names:
    kind: Experiment
    listKind: ExperimentList
    plural: experiments
    shortNames:
      - exp
    singular: experiment
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.phase"
          name: Status
          type: string
      name: v1beta2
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
                constraints:
                  items:
                    properties:
                      name:
                        type: string
                      order:
                        properties:
                          lowerParameter:
                            type: string
                          upperParameter:
                            type: string
                        required:
                          - lowerParameter
                          - upperParameter
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      sum:
                        properties:
                          bound:
                            anyOf:
                              - type: integer
                              - type: string
                            pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                            x-kubernetes-int-or-string: true
                          isUpperBound:
                            type: boolean
                          parameters:
                            items:
                              properties:
                                name:
                                  type: string
                                weight:
                                  anyOf:
                                    - type: integer
                                    - type: string
                                  pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                                  x-kubernetes-int-or-string: true
                              required:
                                - name
                                - weight
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        required:
                          - bound
                          - parameters
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                metrics:
                  items:
                    properties:
                      errorQuery:
                        type: string
                      max:
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                        x-kubernetes-int-or-string: true
                      min:
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: "^[-+]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$"
                        x-kubernetes-int-or-string: true
                      minimize:
                        type: boolean
                      name:
                        type: string
                      optimize:
                        description: If false, the metric is only recorded and held to its bounds.
                        type: boolean
                      query:
                        description: A template.
                        type: string
                      target:
                        description: What the query of a kubernetes metric sees as .Target.
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          matchExpressions:
                            items:
                              properties:
                                key:
                                  type: string
                                operator:
                                  type: string
                                values:
                                  items:
                                    type: string
                                  type: array
                              required:
                                - key
                                - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            type: object
                          name:
                            type: string
                          namespace:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type:
                        description: kubernetes (the default), prometheus, jsonpath, datadog or newrelic.
                        type: string
                      url:
                        type: string
                    required:
                      - name
                      - query
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                namespaceSelector:
                  description: The namespaces in which trials may run.
                  properties:
                    matchExpressions:
                      items:
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                          values:
                            items:
                              type: string
                            type: array
                        required:
                          - key
                          - operator
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    matchLabels:
                      additionalProperties:
                        type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                namespaceTemplate:
                  description: A namespace to create when none is free.
                  properties:
                    metadata:
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        creationTimestamp:
                          format: date-time
                          type: string
                        deletionTimestamp:
                          format: date-time
                          type: string
                        finalizers:
                          items:
                            type: string
                          type: array
                        generateName:
                          type: string
                        generation:
                          format: int64
                          type: integer
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                        ownerReferences:
                          items:
                            properties:
                              apiVersion:
                                type: string
                              blockOwnerDeletion:
                                type: boolean
                              controller:
                                type: boolean
                              kind:
                                type: string
                              name:
                                type: string
                              uid:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        resourceVersion:
                          type: string
                        uid:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    spec:
                      properties:
                        finalizers:
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                optimization:
                  description: The optimiser's settings, such as experimentBudget.
                  items:
                    properties:
                      name:
                        type: string
                      value:
                        type: string
                    required:
                      - name
                      - value
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                parameters:
                  items:
                    properties:
                      baseline:
                        anyOf:
                          - type: integer
                          - type: string
                        description: Its value today, which is tried first.
                        maximum: 2147483647
                        minimum: -2147483648
                        x-kubernetes-int-or-string: true
                      max:
                        format: int32
                        type: integer
                      min:
                        format: int32
                        type: integer
                      name:
                        type: string
                      values:
                        description: Unordered choices, in place of `min` and `max`.
                        items:
                          type: string
                        type: array
                    required:
                      - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                patches:
                  items:
                    properties:
                      patch:
                        description: A template that gives YAML or JSON.
                        type: string
                      readinessGates:
                        description: If absent, the target's rollout is awaited. If empty, nothing is.
                        items:
                          properties:
                            conditionType:
                              type: string
                          required:
                            - conditionType
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      targetRef:
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type:
                        description: strategic (the default), merge or json.
                        type: string
                    required:
                      - patch
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                replicas:
                  description: Trials at once, each in its own namespace; 1 if unset.
                  format: int32
                  type: integer
                selector:
                  description: Finds its trials, if not by stormforge.io/experiment.
                  properties:
                    matchExpressions:
                      items:
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                          values:
                            items:
                              type: string
                            type: array
                        required:
                          - key
                          - operator
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    matchLabels:
                      additionalProperties:
                        type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                trialTemplate:
                  properties:
                    metadata:
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        creationTimestamp:
                          format: date-time
                          type: string
                        deletionTimestamp:
                          format: date-time
                          type: string
                        finalizers:
                          items:
                            type: string
                          type: array
                        generateName:
                          type: string
                        generation:
                          format: int64
                          type: integer
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                        ownerReferences:
                          items:
                            properties:
                              apiVersion:
                                type: string
                              blockOwnerDeletion:
                                type: boolean
                              controller:
                                type: boolean
                              kind:
                                type: string
                              name:
                                type: string
                              uid:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        resourceVersion:
                          type: string
                        uid:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    spec:
                      properties:
                        approximateRuntime:
                          description: How long the default Job sleeps; 2m if unset.
                          pattern: "^[-+]?(0|(([0-9]+(\\.[0-9]*)?|\\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$"
                          type: string
                        assignments:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                anyOf:
                                  - type: integer
                                  - type: string
                                maximum: 2147483647
                                minimum: -2147483648
                                x-kubernetes-int-or-string: true
                            required:
                              - name
                              - value
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        experimentRef:
                          properties:
                            apiVersion:
                              type: string
                            kind:
                              type: string
                            name:
                              type: string
                            namespace:
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        initialDelaySeconds:
                          description: The wait between readiness and the Job.
                          format: int32
                          type: integer
                        jobTemplate:
                          description: The load to run. Without containers, the Job sleeps.
                          properties:
                            metadata:
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                creationTimestamp:
                                  format: date-time
                                  type: string
                                deletionTimestamp:
                                  format: date-time
                                  type: string
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                generateName:
                                  type: string
                                generation:
                                  format: int64
                                  type: integer
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  type: string
                                ownerReferences:
                                  items:
                                    properties:
                                      apiVersion:
                                        type: string
                                      blockOwnerDeletion:
                                        type: boolean
                                      controller:
                                        type: boolean
                                      kind:
                                        type: string
                                      name:
                                        type: string
                                      uid:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                resourceVersion:
                                  type: string
                                uid:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            spec:
                              description: A Job's spec.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        readinessGates:
                          description: What must hold before the Job starts.
                          items:
                            properties:
                              apiVersion:
                                type: string
                              conditionTypes:
                                items:
                                  type: string
                                type: array
                              failureThreshold:
                                format: int32
                                type: integer
                              initialDelaySeconds:
                                format: int32
                                type: integer
                              kind:
                                type: string
                              name:
                                type: string
                              periodSeconds:
                                format: int32
                                type: integer
                              selector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                        - key
                                        - operator
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        selector:
                          description: Finds the trial's Job, if not by the trial's own labels.
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                  - key
                                  - operator
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        setupDefaultClusterRole:
                          type: string
                        setupDefaultRules:
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        setupServiceAccountName:
                          type: string
                        setupTasks:
                          description: Containers that run before the patches, and after the trial.
                          items:
                            properties:
                              args:
                                items:
                                  type: string
                                type: array
                              command:
                                description: Used only together with `image`.
                                items:
                                  type: string
                                type: array
                              env:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              helmChart:
                                type: string
                              helmChartVersion:
                                type: string
                              helmRepository:
                                type: string
                              helmValues:
                                items:
                                  properties:
                                    forceString:
                                      type: boolean
                                    name:
                                      type: string
                                    value:
                                      anyOf:
                                        - type: integer
                                        - type: string
                                      description: A template.
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      x-kubernetes-int-or-string: true
                                    valueFrom:
                                      properties:
                                        parameterRef:
                                          properties:
                                            name:
                                              type: string
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  required:
                                    - name
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              helmValuesFrom:
                                items:
                                  properties:
                                    configMap:
                                      properties:
                                        name:
                                          type: string
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                              image:
                                type: string
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                              name:
                                type: string
                              skipCreate:
                                type: boolean
                              skipDelete:
                                type: boolean
                              volumeMounts:
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                type: array
                            required:
                              - name
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        setupVolumes:
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        startTimeOffset:
                          description: A warm-up that is left out of the measured time.
                          pattern: "^[-+]?(0|(([0-9]+(\\.[0-9]*)?|\\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$"
                          type: string
                        ttlSecondsAfterFailure:
                          format: int32
                          type: integer
                        ttlSecondsAfterFinished:
                          format: int32
                          type: integer
                        values:
                          description: The measurements, written by the controller.
                          items:
                            properties:
                              attemptsRemaining:
                                format: int32
                                type: integer
                              error:
                                type: string
                              name:
                                type: string
                              value:
                                description: Empty until it is collected.
                                type: string
                            required:
                              - name
                              - value
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
                - parameters
                - metrics
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                activeTrials:
                  format: int32
                  type: integer
                conditions:
                  items:
                    properties:
                      lastProbeTime:
                        format: date-time
                        type: string
                      lastTransitionTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        type: string
                    required:
                      - type
                      - status
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                phase:
                  type: string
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
  name: trials.optimize.stormforge.io
spec:
  group: optimize.stormforge.io
  names:
    kind: Trial
    listKind: TrialList
    plural: trials
    singular: trial
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.phase"
          name: Status
          type: string
        - jsonPath: ".status.assignments"
          name: Assignments
          type: string
        - jsonPath: ".status.values"
          name: Values
          type: string
      name: v1beta2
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
                approximateRuntime:
                  description: How long the default Job sleeps; 2m if unset.
                  pattern: "^[-+]?(0|(([0-9]+(\\.[0-9]*)?|\\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$"
                  type: string
                assignments:
                  items:
                    properties:
                      name:
                        type: string
                      value:
                        anyOf:
                          - type: integer
                          - type: string
                        maximum: 2147483647
                        minimum: -2147483648
                        x-kubernetes-int-or-string: true
                    required:
                      - name
                      - value
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                experimentRef:
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                initialDelaySeconds:
                  description: The wait between readiness and the Job.
                  format: int32
                  type: integer
                jobTemplate:
                  description: The load to run. Without containers, the Job sleeps.
                  properties:
                    metadata:
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          type: object
                        creationTimestamp:
                          format: date-time
                          type: string
                        deletionTimestamp:
                          format: date-time
                          type: string
                        finalizers:
                          items:
                            type: string
                          type: array
                        generateName:
                          type: string
                        generation:
                          format: int64
                          type: integer
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        name:
                          type: string
                        namespace:
                          type: string
                        ownerReferences:
                          items:
                            properties:
                              apiVersion:
                                type: string
                              blockOwnerDeletion:
                                type: boolean
                              controller:
                                type: boolean
                              kind:
                                type: string
                              name:
                                type: string
                              uid:
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        resourceVersion:
                          type: string
                        uid:
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    spec:
                      description: A Job's spec.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                readinessGates:
                  description: What must hold before the Job starts.
                  items:
                    properties:
                      apiVersion:
                        type: string
                      conditionTypes:
                        items:
                          type: string
                        type: array
                      failureThreshold:
                        format: int32
                        type: integer
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      kind:
                        type: string
                      name:
                        type: string
                      periodSeconds:
                        format: int32
                        type: integer
                      selector:
                        properties:
                          matchExpressions:
                            items:
                              properties:
                                key:
                                  type: string
                                operator:
                                  type: string
                                values:
                                  items:
                                    type: string
                                  type: array
                              required:
                                - key
                                - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            type: object
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                selector:
                  description: Finds the trial's Job, if not by the trial's own labels.
                  properties:
                    matchExpressions:
                      items:
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                          values:
                            items:
                              type: string
                            type: array
                        required:
                          - key
                          - operator
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    matchLabels:
                      additionalProperties:
                        type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                setupDefaultClusterRole:
                  type: string
                setupDefaultRules:
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                setupServiceAccountName:
                  type: string
                setupTasks:
                  description: Containers that run before the patches, and after the trial.
                  items:
                    properties:
                      args:
                        items:
                          type: string
                        type: array
                      command:
                        description: Used only together with `image`.
                        items:
                          type: string
                        type: array
                      env:
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      helmChart:
                        type: string
                      helmChartVersion:
                        type: string
                      helmRepository:
                        type: string
                      helmValues:
                        items:
                          properties:
                            forceString:
                              type: boolean
                            name:
                              type: string
                            value:
                              anyOf:
                                - type: integer
                                - type: string
                              description: A template.
                              maximum: 2147483647
                              minimum: -2147483648
                              x-kubernetes-int-or-string: true
                            valueFrom:
                              properties:
                                parameterRef:
                                  properties:
                                    name:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                            - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      helmValuesFrom:
                        items:
                          properties:
                            configMap:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      image:
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      name:
                        type: string
                      skipCreate:
                        type: boolean
                      skipDelete:
                        type: boolean
                      volumeMounts:
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    required:
                      - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                setupVolumes:
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                startTimeOffset:
                  description: A warm-up that is left out of the measured time.
                  pattern: "^[-+]?(0|(([0-9]+(\\.[0-9]*)?|\\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$"
                  type: string
                ttlSecondsAfterFailure:
                  format: int32
                  type: integer
                ttlSecondsAfterFinished:
                  format: int32
                  type: integer
                values:
                  description: The measurements, written by the controller.
                  items:
                    properties:
                      attemptsRemaining:
                        format: int32
                        type: integer
                      error:
                        type: string
                      name:
                        type: string
                      value:
                        description: Empty until it is collected.
                        type: string
                    required:
                      - name
                      - value
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                assignments:
                  type: string
                completionTime:
                  format: date-time
                  type: string
                conditions:
                  items:
                    properties:
                      lastProbeTime:
                        format: date-time
                        type: string
                      lastTransitionTime:
                        format: date-time
                        type: string
                      message:
                        type: string
                      reason:
                        type: string
                      status:
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        type: string
                    required:
                      - type
                      - status
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                patchOperations:
                  items:
                    properties:
                      attemptsRemaining:
                        format: int32
                        type: integer
                      data:
                        format: byte
                        type: string
                      patchType:
                        type: string
                      targetRef:
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - targetRef
                      - patchType
                      - data
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                phase:
                  type: string
                readinessChecks:
                  items:
                    properties:
                      attemptsRemaining:
                        format: int32
                        type: integer
                      conditionTypes:
                        items:
                          type: string
                        type: array
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      lastCheckTime:
                        format: date-time
                        type: string
                      periodSeconds:
                        format: int32
                        type: integer
                      selector:
                        properties:
                          matchExpressions:
                            items:
                              properties:
                                key:
                                  type: string
                                operator:
                                  type: string
                                values:
                                  items:
                                    type: string
                                  type: array
                              required:
                                - key
                                - operator
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          matchLabels:
                            additionalProperties:
                              type: string
                            type: object
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      targetRef:
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - targetRef
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type: array
                startTime:
                  format: date-time
                  type: string
                values:
                  type: string
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
