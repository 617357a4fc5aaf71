# Fuzzing file input. The ordinary suite replays corpus/ and the fixtures through the same target.
#
#   CC=clang CXX=clang++ cmake -B build-fuzz -DSTRIA_FUZZ=ON -DSTRIA_SANITIZE=ON -DSTRIA_GPU=OFF
#   cmake --build build-fuzz --target fuzz_reader
#   build-fuzz/fuzz_reader -max_total_time=300 -dict=tests/fuzz/words.dict \
#       "$(mktemp -d)" tests/fuzz/corpus/table
#
# The seeds choose the parser: corpus/table, market, npy, raw or factors, or ../io/fixtures for
# containers. For factors add -entropic=0 -focus_function=read_header, or it drifts off to text,
# and set TMPDIR=/dev/shm, as resuming flushes to the disk.

option(STRIA_FUZZ "Build the libFuzzer target, which needs clang" OFF)

add_library(stria_fuzz_target OBJECT fuzz_factors.c fuzz_reader.c)
target_include_directories(stria_fuzz_target PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(stria_fuzz_target PUBLIC stria_io ${XXHASH_LIBRARY} m)

stria_add_test(fuzz_corpus SOURCES test_corpus.c LIBRARIES stria_fuzz_target)
target_compile_definitions(test_fuzz_corpus PRIVATE TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")

if(STRIA_FUZZ)
    foreach(target stria_io stria_io_base stria_io_hdf5)
        if(TARGET ${target})
            target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
        endif()
    endforeach()
    target_compile_options(stria_objects PRIVATE -fsanitize=fuzzer-no-link)
    add_executable(fuzz_reader)
    target_link_libraries(fuzz_reader PRIVATE stria_fuzz_target)
    target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)

    # The model parser. Its seeds are examples/models.
    add_executable(fuzz_model fuzz_model.c)
    target_link_libraries(fuzz_model PRIVATE stria)
    target_link_options(fuzz_model PRIVATE -fsanitize=fuzzer)
endif()
