# Every family's CRDs. Each folder here has one family's.
resources: [nexus, efa, modelmesh, optimize, kuscia]
