file(GLOB sources CONFIGURE_DEPENDS *.c carve/*.c)
add_library(meros_models STATIC ${sources})
target_link_libraries(meros_models PUBLIC meros_arena OpenMP::OpenMP_C)

file(GLOB weights weights/*.safetensors)
set_source_files_properties(bundled.c PROPERTIES
  COMPILE_DEFINITIONS MEROS_WEIGHTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/weights" OBJECT_DEPENDS "${weights}")
