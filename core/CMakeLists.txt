# The presets and the lessons are compiled in, so the program works from any folder.
function(embed folder)
    list(TRANSFORM ARGN PREPEND ${folder}/)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE ${folder} ${ARGN})
    foreach(name IN LISTS files)
        file(READ ${folder}/${name} text)
        string(APPEND EMBEDDED_FILES "        EmbeddedFile{\"${name}\", R\"json(${text})json\"sv},\n")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    endforeach()
    set(EMBEDDED_FILES "${EMBEDDED_FILES}" PARENT_SCOPE)
endfunction()
embed(${PROJECT_SOURCE_DIR}/profiles models/*.json devices/*.json clusters/*.json stacks/*.json measured/*.csv
    measured/*.txt
    families/*.yaml examples/*.yaml)
embed(${PROJECT_SOURCE_DIR}/resources lessons/*.md lessons/*.json)
configure_file(presets/embedded.cpp.in embedded.cpp @ONLY)

# What a search or a large file spends its time in is fully optimised. The rest compiles far sooner at -O1.
add_library(shardscope_core_hot OBJECT)
add_folders(shardscope_core_hot base scenario plan cost engine runs search diagnose formats/chrome)
target_compile_options(shardscope_core_hot PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
# On x86, GCC clears and copies a struct of a few cache lines with `rep`, which is slow to start. That is 8% of a search.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(shardscope_core_hot PRIVATE -mstringop-strategy=libcall)
endif()
add_library(shardscope_core STATIC ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp $<TARGET_OBJECTS:shardscope_core_hot>)
add_folders(shardscope_core syntax settings presets step tensors explain trainers profiles formats/calculon formats/huggingface
    formats/madmax
    formats/metis formats/nccl formats/papaya formats/study formats/tables open explore calibrate output study lessons
    library)
add_library(Shardscope::core ALIAS shardscope_core)
target_compile_options(shardscope_core PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)

set_source_files_properties(step/level_of_detail.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>
    SKIP_PRECOMPILE_HEADERS ON)

foreach(target shardscope_core_hot shardscope_core)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_compile_features(${target} PUBLIC cxx_std_20)
    target_include_directories(${target} SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS} ${RapidJSON_INCLUDE_DIRS})
    target_link_libraries(${target} PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE
        $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads tomlplusplus::tomlplusplus ZLIB::ZLIB ICU::uc ICU::i18n
        ${YAML_CPP_LIBRARIES})
    # Position-independent code otherwise stops GCC from inlining a function even within its own file.
    target_compile_options(${target} PRIVATE -fno-semantic-interposition)
    if(SHARDSCOPE_SANITIZE)
        target_compile_options(${target} PRIVATE -O1 $<$<BOOL:${SHARDSCOPE_FUZZ}>:-fsanitize=fuzzer-no-link>)
    endif()
endforeach()
target_precompile_headers(shardscope_core_hot PRIVATE ${SHARDSCOPE_STANDARD_HEADERS})
target_precompile_headers(shardscope_core PRIVATE ${SHARDSCOPE_STANDARD_HEADERS} <nlohmann/json.hpp>)

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Shardscope)
set_target_properties(shardscope_core PROPERTIES EXPORT_NAME core)
write_basic_package_version_file(ShardscopeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS shardscope_core EXPORT ShardscopeTargets)
install(EXPORT ShardscopeTargets NAMESPACE Shardscope:: DESTINATION ${package})
install(FILES ShardscopeConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/ShardscopeConfigVersion.cmake DESTINATION ${package})

# These six headers stay source-compatible. scenario.h is installed with the text of the value types' headers in it.
set(public ${CMAKE_CURRENT_SOURCE_DIR}/include/shardscope)
file(READ ${public}/scenario.h whole)
string(REGEX MATCHALL "core/[a-z_/]+\\.h" parts "${whole}")
foreach(part IN LISTS parts)
    file(READ ${PROJECT_SOURCE_DIR}/${part} text)
    string(REGEX REPLACE "#pragma once\n|#include \"[^\n]*\n" "" text "${text}")
    string(REPLACE "#include \"${part}\"" "${text}" whole "${whole}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${part} ${public}/scenario.h)
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/scenario.h "${whole}")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/scenario.h ${public}/presets.h ${public}/files.h ${public}/simulate.h
    ${public}/search.h ${public}/version.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/shardscope)

if(SHARDSCOPE_SANITIZE)
    # RapidJSON 1.1 adds to a null pointer to learn that its empty stack has to grow.
    set_source_files_properties(formats/chrome/chrome_events.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
