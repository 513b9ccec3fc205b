file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(meros_host STATIC ${sources})
target_link_libraries(meros_host PUBLIC meros_models meros_cpu meros_io Threads::Threads ${CMAKE_DL_LIBS})
