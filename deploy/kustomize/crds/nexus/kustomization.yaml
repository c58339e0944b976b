resources: [../../../chart/generated/nexus/crds]
