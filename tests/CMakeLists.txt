find_package(Qt6 REQUIRED COMPONENTS Test)

# One executable keeps linking and precompiling cheap; ctest still runs each suite by itself.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
add_executable(shardscope_tests)
file(GLOB subjects CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} app/* core/*)
add_folders(shardscope_tests ${subjects} widgets conformance support)
set_target_properties(shardscope_tests PROPERTIES AUTOMOC ON)
target_link_libraries(shardscope_tests PRIVATE shardscope_app Qt6::Test ZLIB::ZLIB)
target_precompile_headers(shardscope_tests PRIVATE ${SHARDSCOPE_QT_HEADERS} <QTest>)
target_compile_options(shardscope_tests PRIVATE -O0)
target_compile_definitions(shardscope_tests PRIVATE SHARDSCOPE_PROGRAM="$<TARGET_FILE:shardscope>"
    SHARDSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(shardscope_tests shardscope)

set(timeout_s 180)
if(SHARDSCOPE_SANITIZE)
    set(timeout_s 1800)
endif()
foreach(suite IN LISTS suites)
    string(REPLACE _test.cpp "" name ${suite})
    add_test(NAME ${name} COMMAND shardscope_tests ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout_s} SKIP_RETURN_CODE 77
        ENVIRONMENT QTEST_FUNCTION_TIMEOUT=${timeout_s}000)
endforeach()

# The example is also built here, so that it is linted.
add_library(shardscope_example OBJECT package/example.cpp)
target_link_libraries(shardscope_example PRIVATE Shardscope::core)
if(NOT SHARDSCOPE_SANITIZE)
    add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${PROJECT_BINARY_DIR})
endif()

if(SHARDSCOPE_PYTHON)
    find_package(Python REQUIRED COMPONENTS Interpreter)
    add_test(NAME python COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/python/test_module.py -v)
    set_tests_properties(python PROPERTIES TIMEOUT ${timeout_s}
        ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SHARDSCOPE=$<TARGET_FILE:shardscope>")
endif()

add_executable(shardscope_bench)
add_folders(shardscope_bench bench)
target_link_libraries(shardscope_bench PRIVATE shardscope_app)

# Without libFuzzer the targets are still compiled, so that they are linted.

if(SHARDSCOPE_FUZZ)
    add_executable(shardscope_fuzz)
    target_link_options(shardscope_fuzz PRIVATE -fsanitize=fuzzer)
else()
    add_library(shardscope_fuzz OBJECT)
endif()
add_folders(shardscope_fuzz fuzz)
target_link_libraries(shardscope_fuzz PRIVATE shardscope_core)

add_executable(shardscope_fit support/few_runs.cpp support/checked_aspects.cpp)
add_folders(shardscope_fit fit)
target_link_libraries(shardscope_fit PRIVATE shardscope_core Eigen3::Eigen Threads::Threads)
