cmake_minimum_required(VERSION 3.24...4.0)
project(ambilearn LANGUAGES CXX)

option(AMBILEARN_WERROR "Treat compiler warnings as errors" OFF)
option(AMBILEARN_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP COMPONENTS CXX)

# Eigen's headers come from the cmeel-eigen build requirement, unless Eigen3_DIR names a copy.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import importlib.metadata as m; print(m.distribution('cmeel-eigen').locate_file('cmeel.prefix'))"
  OUTPUT_VARIABLE eigen_prefix OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(Eigen3 CONFIG REQUIRED HINTS "${eigen_prefix}")

# The bridge that hands SciPy's BLAS and LAPACK to the core, so that no BLAS is linked.
add_custom_command(
  OUTPUT _blas.cpp
  COMMAND Python::Interpreter -m cython --cplus -3
          "${CMAKE_CURRENT_SOURCE_DIR}/cpp/bindings/_blas.pyx" -o _blas.cpp
  DEPENDS cpp/bindings/_blas.pyx
  VERBATIM)
python_add_library(_blas MODULE WITH_SOABI "${CMAKE_CURRENT_BINARY_DIR}/_blas.cpp")
target_include_directories(_blas PRIVATE cpp)

file(GLOB kernels CONFIGURE_DEPENDS cpp/core/*.cpp)
file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${kernels} ${bindings})
target_include_directories(_core PRIVATE cpp)
target_link_libraries(_core PRIVATE Eigen3::Eigen)
target_compile_definitions(_core PRIVATE EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)

# The first three let loops vectorise without changing what NaN or infinity mean.
target_compile_options(_core PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=fast
                                     -fopenmp-simd -Wall -Wextra -Wno-psabi)
# The bindings hold no hot loop, and each would parse pybind11 again: so they compile as one, at -O1.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
target_compile_options(_core PRIVATE -O1)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O3)

if(OpenMP_CXX_FOUND)
  target_link_libraries(_core PRIVATE OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found: ambilearn will run on one thread.")
endif()
if(AMBILEARN_WERROR)
  target_compile_options(_core PRIVATE -Werror)
endif()
if(AMBILEARN_SANITIZE)
  target_compile_options(_core PRIVATE -O0 -UNDEBUG)
  # Eigen would otherwise allocate one way in the kernels and free another way in the bindings.
  target_compile_definitions(_core PRIVATE AMBILEARN_SANITIZE EIGEN_MALLOC_ALREADY_ALIGNED=0)
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS
                              "-Og;-g1;-fsanitize=address,undefined;-fno-sanitize-recover=all")
  target_link_options(_core PRIVATE -fsanitize=address,undefined)
endif()

install(TARGETS _core _blas LIBRARY DESTINATION ambilearn/ops)
