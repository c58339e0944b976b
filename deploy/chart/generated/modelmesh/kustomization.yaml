# Written by ./dev manifests.
resources: [roles.yaml]
