file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/host/(cli|commands)/[^/]*$")
add_library(meros_host STATIC ${sources})
target_link_libraries(meros_host PUBLIC meros_models meros_cpu meros_io Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c commands/*.c)
add_executable(meros ${cli_sources})
target_link_libraries(meros meros_host)
install(TARGETS meros)
