troupe_family(nexus)
