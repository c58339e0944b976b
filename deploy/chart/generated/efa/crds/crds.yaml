# Written by ./dev manifests.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: efadrivers.efa.fms.io
spec:
  group: efa.fms.io
  names:
    kind: EfaDriver
    listKind: EfaDriverList
    plural: efadrivers
    singular: efadriver
  scope: Cluster
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.condition"
          name: Status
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
                awsEfaInstallerVer:
                  default: "1.26.1"
                  description: The release to build the kernel module from.
                  type: string
                devicePluginServiceAccount:
                  default: ocp-efa-operator-efa-device-plugin-sa
                  description: The device plugin's ServiceAccount, in the operator's namespace.
                  type: string
                efaDevicePluginImage:
                  default: ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1
                  description: The device plugin's image.
                  type: string
                imagePullSecrets:
                  description: The names of Secrets for pulling the device plugin's image.
                  items:
                    type: string
                  type: array
                kmmNamespace:
                  default: openshift-kmm
                  description: Where the KMM Modules and their Dockerfiles go.
                  type: string
                nodeSelector:
                  additionalProperties:
                    type: string
                  description: Limits the kernel module and the device plugin to these nodes.
                  type: object
                openShift:
                  default: true
                  description: Whether to make SecurityContextConstraints for the device plugin.
                  type: boolean
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                condition:
                  description: Creating, DeviceDiscovery, Ready, Deleting, Error or Ignored.
                  type: string
                description:
                  description: The cause, for people.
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
  name: gdrdrvdrivers.efa.fms.io
spec:
  group: efa.fms.io
  names:
    kind: GdrdrvDriver
    listKind: GdrdrvDriverList
    plural: gdrdrvdrivers
    singular: gdrdrvdriver
  scope: Cluster
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.condition"
          name: Status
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
                devicePluginServiceAccount:
                  default: ocp-efa-operator-gdrdrv-device-plugin-sa
                  description: The device plugin's ServiceAccount, in the operator's namespace.
                  type: string
                gdrdrvDevicePluginImage:
                  default: ghcr.io/foundation-model-stack/ocp-gdrdrv-device-plugin:v0.0.1
                  description: The device plugin's image.
                  type: string
                gdrdrvVer:
                  default: "2.4"
                  description: The release to build the kernel module from.
                  type: string
                imagePullSecrets:
                  description: The names of Secrets for pulling the device plugin's image.
                  items:
                    type: string
                  type: array
                kmmNamespace:
                  default: openshift-kmm
                  description: Where the KMM Modules and their Dockerfiles go.
                  type: string
                nodeSelector:
                  additionalProperties:
                    type: string
                  description: Limits the kernel module and the device plugin to these nodes.
                  type: object
                openShift:
                  default: true
                  description: Whether to make SecurityContextConstraints for the device plugin.
                  type: boolean
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              properties:
                condition:
                  description: Creating, DeviceDiscovery, Ready, Deleting, Error or Ignored.
                  type: string
                description:
                  description: The cause, for people.
                  type: string
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
      subresources:
        status: {}
