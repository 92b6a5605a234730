cmake_minimum_required(VERSION 3.22)
project(Shardscope VERSION 0.1.0 DESCRIPTION "Explore how to split a model over GPUs" LANGUAGES CXX)

option(SHARDSCOPE_PROGRAM "Build the program, which needs Qt" ON)
option(SHARDSCOPE_PYTHON "Build the Python module, which needs pybind11" OFF)
option(SHARDSCOPE_TESTS "Build the tests and benchmarks, which need the program" ON)
option(SHARDSCOPE_WERROR "Treat warnings as errors" OFF)
option(SHARDSCOPE_FUZZ "Build the fuzzer, which needs Clang and the address sanitizer" OFF)
option(SHARDSCOPE_UNITY "Compile each folder as one unit, which takes a third of the time" ON)
set(SHARDSCOPE_SANITIZE "" CACHE STRING "What -fsanitize takes, such as address,undefined")

include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # The sloppiness lets ccache work with precompiled headers; the base folder lets checkouts share its hits.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
        CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast
    -Wnon-virtual-dtor -Woverloaded-virtual $<$<BOOL:${SHARDSCOPE_WERROR}>:-Werror>)

if(SHARDSCOPE_SANITIZE)
    add_compile_options(-fsanitize=${SHARDSCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SHARDSCOPE_SANITIZE})
endif()

# conda's compiler must get conda's libraries, even where the system has them too.
if(DEFINED ENV{CONDA_PREFIX} AND CMAKE_CXX_COMPILER STREQUAL "$ENV{CONDA_PREFIX}/bin/c++")
    list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

find_package(Eigen3 REQUIRED NO_MODULE)
# Qt asks for the flag too. Without this, a second configuring on an old glibc would add it, and rebuild everything.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(RapidJSON 1.1 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
if(SHARDSCOPE_PROGRAM)
    find_package(GIF 5 REQUIRED)
    find_package(CLI11 2.1 REQUIRED)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Charts Svg Concurrent)
endif()

set(SHARDSCOPE_STANDARD_HEADERS <algorithm> <chrono> <cmath> <deque> <filesystem> <fmt/format.h> <functional> <map>
    <memory> <numeric> <optional> <ranges> <set> <span> <string> <variant> <vector>)
set(SHARDSCOPE_QT_HEADERS ${SHARDSCOPE_STANDARD_HEADERS} <QApplication> <QBoxLayout> <QComboBox> <QDialog> <QLabel>
    <QMouseEvent> <QPainter> <QTimer> <QToolButton> <QWidget>)

# Gives a target the sources of some folders. Most of a file's compile time goes into the templates that its neighbours
# need too, so each folder is compiled as one unit. A name that is private to a file must thus be unique in its folder.
function(add_folders target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${SHARDSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
    foreach(folder IN LISTS ARGN)
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
        target_sources(${target} PRIVATE ${sources})
    endforeach()
endfunction()

add_subdirectory(core)
if(SHARDSCOPE_PROGRAM)
    add_subdirectory(widgets)
endif()
add_subdirectory(app)

if(SHARDSCOPE_PROGRAM AND SHARDSCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

# The .deb holds the program. Its libraries are found by dpkg-shlibdeps; what Qt loads at run time is named here.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME shardscope)
set(CPACK_PACKAGE_CONTACT "The Shardscope developers")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};${PROJECT_NAME};program;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-dejavu-core, qt6-qpa-plugins")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Shardscope simulates a step of training or inference, shows its timeline and
its memory, searches the other strategies, and draws figures for papers.")
include(CPack)
