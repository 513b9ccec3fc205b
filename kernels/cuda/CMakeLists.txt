# sm_90a has Hopper's wgmma. The PTX is for later cards, which take the portable path.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 86-real 89-real 90a-real 90-virtual)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

file(GLOB kernel_sources CONFIGURE_DEPENDS *.cu)
add_library(meros-cuda MODULE ${kernel_sources} libraries/runtime.c libraries/cublas.c)
set_target_properties(meros-cuda PROPERTIES PREFIX "" CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden
  INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
target_compile_options(meros-cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
target_link_libraries(meros-cuda PRIVATE meros_arena CUDA::cudart_static CUDA::cublasLt)
install(TARGETS meros-cuda DESTINATION ${MEROS_MODULE_DIR})

# A module of its own, so that only a run that shards a database loads NCCL.
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES include)
find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR} PATH_SUFFIXES lib)
if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  add_library(meros-nccl MODULE libraries/nccl.c)
  set_target_properties(meros-nccl PROPERTIES PREFIX "")
  target_include_directories(meros-nccl SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(meros-nccl PRIVATE meros_base CUDA::cudart_static ${NCCL_LIBRARY})
  install(TARGETS meros-nccl DESTINATION ${MEROS_MODULE_DIR})
else()
  message(STATUS "NCCL was not found, so cards will exchange queries and neighbours through host memory")
endif()
