target_sources(stria_objects PRIVATE factor.c in_place.c substitute.c)
