target_sources(stria_objects PRIVATE factor.c substitute.c)
