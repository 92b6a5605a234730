find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)

# The package is put together in the build folder, from where it can be imported as it is.
set(package ${PROJECT_BINARY_DIR}/python/shardscope)
pybind11_add_module(shardscope_python NO_EXTRAS native.cpp)
target_link_libraries(shardscope_python PRIVATE shardscope_headless)
set_target_properties(shardscope_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
foreach(file __init__.py _keywords.py _native.pyi py.typed)
    configure_file(package/${file} ${package}/${file} COPYONLY)
endforeach()

add_custom_command(OUTPUT ${package}/__init__.pyi
    COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
        ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py ${package}/__init__.pyi
    DEPENDS shardscope_python write_stub.py ${package}/__init__.py ${package}/_keywords.py VERBATIM)
add_custom_target(shardscope_python_stub ALL DEPENDS ${package}/__init__.pyi)

install(TARGETS shardscope_python DESTINATION shardscope COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${package} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL FILES_MATCHING REGEX "\\.(py|pyi|typed)$")
