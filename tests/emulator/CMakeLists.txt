# The CUDA back end's own sources, compiled as C++ against the twin of simt.h.
find_library(boost_context boost_context REQUIRED)
file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
set_source_files_properties(fibers.cpp tensor_cores.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=undefined")

add_library(meros-emulated MODULE ${kernel_sources} device.cpp fibers.cpp tensor_cores.cpp)
set_target_properties(meros-emulated PROPERTIES PREFIX "")
target_compile_options(meros-emulated PRIVATE -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(meros-emulated PRIVATE meros_cpu ${boost_context})

# Stand-ins for NVIDIA's driver, and for NCCL under the module that drives it.
add_library(mock_driver SHARED mock_driver.c)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock)
if(TARGET meros-nccl)
  find_package(CUDAToolkit REQUIRED)
  add_executable(mock_nccl mock_nccl.c ${PROJECT_SOURCE_DIR}/kernels/cuda/libraries/nccl.c)
  target_include_directories(mock_nccl SYSTEM PRIVATE ${NCCL_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(mock_nccl meros_base)
  add_test(NAME nccl_faults COMMAND mock_nccl)
endif()
