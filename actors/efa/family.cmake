troupe_family(efa)
