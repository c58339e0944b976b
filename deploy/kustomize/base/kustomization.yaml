# The manager with no family. Add a component for each; docs/deploying.md has an example.
resources: [manager.yaml, layout.yaml]
