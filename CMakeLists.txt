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

# The core: a plain C++ library, which sees no Python header.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cpp/core/*.cpp)
add_library(ambilearn_core STATIC ${kernels})
add_library(ambilearn::core ALIAS ambilearn_core)
set_target_properties(ambilearn_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(ambilearn_core PUBLIC cpp)
target_link_libraries(ambilearn_core PUBLIC Eigen3::Eigen)
target_compile_definitions(ambilearn_core PUBLIC EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)
# The first three let loops vectorise without changing what NaN or infinity mean.
target_compile_options(ambilearn_core PUBLIC -fno-math-errno -fno-trapping-math -ffp-contract=fast
                                             -fopenmp-simd -Wall -Wextra -Wno-psabi)
# Most files would spend longer on parsing Eigen than on their own code.
target_precompile_headers(ambilearn_core PRIVATE <Eigen/Core> <chrono> <functional> <thread>)

# The bindings hold no hot loop, and each would parse pybind11 again: so they compile as one.
file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${bindings})
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_core PRIVATE ambilearn::core)

if(OpenMP_CXX_FOUND)
  target_link_libraries(ambilearn_core PUBLIC OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found: ambilearn will run on one thread.")
endif()
if(AMBILEARN_WERROR)
  target_compile_options(ambilearn_core PUBLIC -Werror)
endif()
if(AMBILEARN_SANITIZE)
  target_compile_options(ambilearn_core PUBLIC -UNDEBUG
                         PRIVATE -Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  # Eigen would otherwise allocate one way in the kernels and free another way in the bindings.
  target_compile_definitions(ambilearn_core PUBLIC AMBILEARN_SANITIZE EIGEN_MALLOC_ALREADY_ALIGNED=0)
  target_link_options(ambilearn_core INTERFACE -fsanitize=address,undefined)
  target_compile_options(_core PRIVATE -O0)
else()
  target_compile_options(ambilearn_core PRIVATE -O3)
  target_compile_options(_core PRIVATE -O1)
endif()

install(TARGETS _core _blas LIBRARY DESTINATION ambilearn/ops)
