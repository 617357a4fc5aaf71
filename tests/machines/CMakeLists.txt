# GPUs that are not here: their published figures, a mock driver, and a mock nvidia-smi.

add_library(mock_driver SHARED mock_driver.c)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(mock_driver PRIVATE .. ../../src ../../include)
stria_add_test(cards SOURCES test_cards.c LIBRARIES stria_objects mock_driver)
target_compile_definitions(test_cards PRIVATE
    STRIA_KNOWS_ARCHITECTURES=$<BOOL:${STRIA_GPU_ARCHITECTURES}>)
stria_add_test(repeat SOURCES test_repeat.c BACKENDS checking)

if(STRIA_HAVE_CUDA)
    add_test(NAME architectures COMMAND "${CMAKE_COMMAND}" "-DNVCC=${CMAKE_CUDA_COMPILER}"
        -P "${CMAKE_CURRENT_SOURCE_DIR}/TestArchitectures.cmake")
endif()
