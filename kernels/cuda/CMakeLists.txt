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
