target_sources(stria_objects PRIVATE
    factor_file.c
    file.c
    left_looking.c
    pipeline.c
    plan.c
    store.c
    streamed_lu.c
    substitute_stored.c)

# apt itself needs this library, so it is there even where its development package is not.
find_library(XXHASH_LIBRARY NAMES xxhash libxxhash.so.0 REQUIRED)
find_package(Threads REQUIRED)
target_link_libraries(stria_objects PUBLIC ${XXHASH_LIBRARY} Threads::Threads)
