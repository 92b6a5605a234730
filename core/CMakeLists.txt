# The presets are compiled in, so the program works from any folder.
set(preset_folder ${PROJECT_SOURCE_DIR}/profiles)
file(GLOB presets CONFIGURE_DEPENDS RELATIVE ${preset_folder} ${preset_folder}/models/*.json
    ${preset_folder}/devices/*.json ${preset_folder}/clusters/*.json ${preset_folder}/stacks/*.json
    ${preset_folder}/measured/*.csv ${preset_folder}/examples/*.yaml)
foreach(preset IN LISTS presets)
    file(READ ${preset_folder}/${preset} text)
    string(APPEND EMBEDDED_FILES "        EmbeddedFile{\"${preset}\", R\"json(${text})json\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_folder}/${preset})
endforeach()
configure_file(io/embedded.cpp.in embedded.cpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(shardscope_core STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
target_include_directories(shardscope_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(shardscope_core SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(shardscope_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json
    PRIVATE Eigen3::Eigen Threads::Threads tomlplusplus::tomlplusplus ZLIB::ZLIB ${YAML_CPP_LIBRARIES})
# Position-independent code otherwise stops GCC from inlining a function even within its own file.
target_compile_options(shardscope_core PRIVATE -fno-semantic-interposition)
