resources: [../../../chart/generated/modelmesh/crds]
