# Written by ./dev manifests.
resources: [crds.yaml]
