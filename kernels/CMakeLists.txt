add_library(meros_arena STATIC arena.c)
target_link_libraries(meros_arena PUBLIC meros_base)

add_subdirectory(cpu)
if(MEROS_CUDA)
  add_subdirectory(cuda)
endif()
