resources: [../../../chart/generated/optimize/crds]
