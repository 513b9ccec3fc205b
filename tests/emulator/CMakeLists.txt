# The CUDA back end's own sources, compiled as C++ against the twin of simt.h.
find_library(boost_context boost_context REQUIRED)
file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
set_source_files_properties(fibers.cpp tensor_cores.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=undefined")

add_library(meros-emulated MODULE ${kernel_sources} device.cpp fibers.cpp tensor_cores.cpp)
set_target_properties(meros-emulated PROPERTIES PREFIX "")
target_compile_options(meros-emulated PRIVATE -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(meros-emulated PRIVATE meros_cpu ${boost_context})
