# All that the build and the tests need, with no root:
#   micromamba create -f environment.yml && micromamba run -n shardscope ./dev run
name: shardscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  # What is built runs on this version of glibc, and on later ones.
  - sysroot_linux-64 =2.28
  - cmake
  - ninja
  - qt6-main
  - qt6-charts
  - libgl-devel
  - font-ttf-dejavu-sans-mono
  - cli11
  - eigen
  - fmt
  - giflib
  - icu
  - nlohmann_json
  - rapidjson
  - tomlplusplus
  - yaml-cpp
  - zlib
  # The Python module.
  - python
  - pip
  - pybind11
  - scikit-build-core
  # The tests, and the bundle.
  - matplotlib-base
  - patchelf
  - pandas
