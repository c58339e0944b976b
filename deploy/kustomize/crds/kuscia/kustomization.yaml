resources: [../../../chart/generated/kuscia/crds]
