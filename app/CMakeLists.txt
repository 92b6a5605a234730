# The flags, and the commands that need no Qt. The program and the Python module share them.
add_library(shardscope_headless STATIC)
add_folders(shardscope_headless cli headless)
target_compile_options(shardscope_headless PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(shardscope_headless PUBLIC shardscope_core)

if(SHARDSCOPE_PYTHON)
    add_subdirectory(python)
endif()
if(NOT SHARDSCOPE_PROGRAM)
    return()
endif()

# Everything but main() is a library, so that tests and benchmarks drive the real window.
qt_add_library(shardscope_app STATIC)
add_folders(shardscope_app jobs dialogs document panels tabs window commands)
target_compile_options(shardscope_app PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
set_target_properties(shardscope_app PROPERTIES AUTOMOC ON)
target_link_libraries(shardscope_app PUBLIC shardscope_widgets shardscope_headless PRIVATE CLI11::CLI11)
target_precompile_headers(shardscope_app PRIVATE ${SHARDSCOPE_QT_HEADERS})

file(GLOB manual_pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*.png)
qt_add_resources(shardscope_app docs BASE ${PROJECT_SOURCE_DIR} PREFIX / FILES ${manual_pages})

add_executable(shardscope main.cpp)
target_link_libraries(shardscope PRIVATE shardscope_app)

set(manual ${CMAKE_CURRENT_BINARY_DIR}/manual)
add_custom_command(OUTPUT ${manual}/shardscope.1.gz ${manual}/shardscope
    COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
    COMMAND shardscope manual man > ${manual}/shardscope.1
    COMMAND gzip -9nf ${manual}/shardscope.1
    COMMAND shardscope manual bash > ${manual}/shardscope
    DEPENDS shardscope)
add_custom_target(shardscope_manual ALL DEPENDS ${manual}/shardscope.1.gz ${manual}/shardscope)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(resources ${PROJECT_SOURCE_DIR}/resources)
install(TARGETS shardscope)
install(FILES ${manual}/shardscope.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manual}/shardscope DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${resources}/shardscope.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES ${resources}/shardscope.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
install(FILES ${resources}/shardscope-mime.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages RENAME shardscope.xml)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${resources}/copyright DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/shardscope)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/shardscope
    PATTERN make-gallery EXCLUDE)
