# Fuzzing the readers. The ordinary suite replays corpus/ and the fixtures through the same target.
#
#   CC=clang CXX=clang++ cmake -B build-fuzz -DSTRIA_FUZZ=ON -DSTRIA_SANITIZE=ON -DSTRIA_GPU=OFF
#   cmake --build build-fuzz --target fuzz_reader
#   build-fuzz/fuzz_reader -max_total_time=300 -dict=tests/fuzz/words.dict \
#       "$(mktemp -d)" tests/fuzz/corpus/table
#
# The seeds choose the parser: corpus/table, market, npy or raw, or ../io/fixtures for containers.

option(STRIA_FUZZ "Build the libFuzzer target, which needs clang" OFF)

stria_add_test(fuzz_corpus SOURCES test_corpus.c fuzz_reader.c LIBRARIES stria_io)
target_compile_definitions(test_fuzz_corpus PRIVATE TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")

if(STRIA_FUZZ)
    foreach(target stria_io stria_io_base stria_io_hdf5)
        if(TARGET ${target})
            target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
        endif()
    endforeach()
    add_executable(fuzz_reader fuzz_reader.c)
    target_link_libraries(fuzz_reader PRIVATE stria_io)
    target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
endif()
