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
target_include_directories(shardscope_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(shardscope_core SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(shardscope_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json
    PRIVATE Eigen3::Eigen Threads::Threads tomlplusplus::tomlplusplus ZLIB::ZLIB ${YAML_CPP_LIBRARIES})
# Position-independent code otherwise stops GCC from inlining a function even within its own file.
target_compile_options(shardscope_core PRIVATE -fno-semantic-interposition)
