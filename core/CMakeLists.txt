# The presets and the lessons are compiled in, so the program works from any folder.
function(embed folder)
    list(TRANSFORM ARGN PREPEND ${folder}/)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE ${folder} ${ARGN})
    foreach(name IN LISTS files)
        file(READ ${folder}/${name} text)
        string(APPEND EMBEDDED_FILES "        EmbeddedFile{\"${name}\", R\"json(${text})json\"},\n")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    endforeach()
    set(EMBEDDED_FILES "${EMBEDDED_FILES}" PARENT_SCOPE)
endfunction()
embed(${PROJECT_SOURCE_DIR}/profiles models/*.json devices/*.json clusters/*.json stacks/*.json measured/*.csv
    examples/*.yaml)
embed(${PROJECT_SOURCE_DIR}/resources lessons/*.md lessons/*.json)
configure_file(io/embedded.cpp.in embedded.cpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(shardscope_core STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
add_library(Shardscope::core ALIAS shardscope_core)
target_include_directories(shardscope_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/shardscope>)
target_compile_features(shardscope_core PUBLIC cxx_std_20)
target_include_directories(shardscope_core SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(shardscope_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json
    PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads tomlplusplus::tomlplusplus ZLIB::ZLIB ${YAML_CPP_LIBRARIES})
# Position-independent code otherwise stops GCC from inlining a function even within its own file.
target_compile_options(shardscope_core PRIVATE -fno-semantic-interposition)

target_precompile_headers(shardscope_core PRIVATE <algorithm> <chrono> <cmath> <deque> <filesystem> <fmt/format.h>
    <functional> <map> <memory> <memory_resource> <numeric> <optional> <ranges> <set> <span> <string> <variant> <vector>)

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Shardscope)
set_target_properties(shardscope_core PROPERTIES EXPORT_NAME core)
write_basic_package_version_file(ShardscopeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS shardscope_core EXPORT ShardscopeTargets)
install(EXPORT ShardscopeTargets NAMESPACE Shardscope:: DESTINATION ${package})
install(FILES ShardscopeConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/ShardscopeConfigVersion.cmake DESTINATION ${package})

# What is installed stays source-compatible, so it is only these headers and those that they include.
set(pending engine/breakdown.h engine/timeline.h io/presets.h io/scenario_file.h io/version.h search/search.h)
set(installed "")
while(pending)
    list(POP_FRONT pending header)
    if(NOT header IN_LIST installed)
        list(APPEND installed ${header})
        cmake_path(GET header PARENT_PATH folder)
        install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/shardscope/core/${folder})
        file(STRINGS ${header} included REGEX "^#include \"core/")
        list(TRANSFORM included REPLACE "^#include \"core/(.*)\"" "\\1")
        list(APPEND pending ${included})
    endif()
endwhile()

# Under a sanitizer only the engine needs to be fast, and the rest builds far sooner unoptimised.
if(SHARDSCOPE_SANITIZE)
    target_compile_options(shardscope_core PRIVATE -O1 $<$<BOOL:${SHARDSCOPE_FUZZ}>:-fsanitize=fuzzer-no-link>)
    # RapidJSON 1.1 adds to a null pointer to learn that its empty stack has to grow.
    set_source_files_properties(io/chrome_events.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
