# What the suites share: the rig, test matrices, guarded arrays, references, the checking back end.

pkg_check_modules(REFERENCE_BLAS REQUIRED IMPORTED_TARGET openblas)

add_library(stria_test_support STATIC arrays.c checker.c checker_batched.c
    matrices.c ordering.c reference.c rig.c)
target_include_directories(stria_test_support PUBLIC ..
    "$<TARGET_PROPERTY:stria_objects,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(stria_test_support PUBLIC
    PkgConfig::CMOCKA PkgConfig::LAPACKE PkgConfig::REFERENCE_BLAS m)
target_compile_definitions(stria_test_support PRIVATE STRIA_SANITIZED=$<BOOL:${STRIA_SANITIZE}>)
