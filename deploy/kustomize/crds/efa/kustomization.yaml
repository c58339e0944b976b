resources: [../../../chart/generated/efa/crds]
