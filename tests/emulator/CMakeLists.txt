# The CUDA back end's own sources: its kernels compiled as C++ against the twin of simt.h, and its host code over mocks
# of NVIDIA's libraries.
find_library(boost_context boost_context REQUIRED)
file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)
file(GLOB host_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/libraries/*.c)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
set_source_files_properties(${host_sources} PROPERTIES
  COMPILE_DEFINITIONS "meros_backend_open=open_cuda_card;meros_collectives_open=open_nccl")
set_source_files_properties(accesses.cpp fibers.cpp tensor_cores.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-sanitize=undefined,thread")

add_library(emulated_grid OBJECT accesses.cpp fibers.cpp tensor_cores.cpp)
target_link_libraries(emulated_grid PUBLIC ${boost_context})
target_compile_definitions(emulated_grid INTERFACE MEROS_SIMT_TWIN="tests/emulator/simt_twin.h")
add_library(meros-emulated MODULE ${kernel_sources} ${host_sources}
  cards.cpp mock_cublas.cpp mock_memory.cpp mock_nccl.cpp mock_runtime.cpp)
set_target_properties(meros-emulated PROPERTIES PREFIX "")
target_include_directories(meros-emulated PRIVATE toolkit)
target_compile_options(meros-emulated PRIVATE -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(meros-emulated PRIVATE meros_cpu emulated_grid)
if(NOT MEROS_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU) # see accesses.h
  set_source_files_properties(${kernel_sources} planted_faults.cpp PROPERTIES
    COMPILE_OPTIONS "-fsanitize=thread;--param=tsan-instrument-func-entry-exit=0")
  set_source_files_properties(accesses.cpp PROPERTIES COMPILE_DEFINITIONS MEROS_HOOKS)
  target_link_options(meros-emulated PRIVATE LINKER:--no-undefined)
  add_executable(planted_faults planted_faults.cpp)
  target_link_libraries(planted_faults emulated_grid)
  add_test(NAME planted_faults COMMAND planted_faults)
endif()

# A stand-in for NVIDIA's driver.
add_library(mock_driver SHARED mock_driver.c)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock)
