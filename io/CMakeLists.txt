pkg_check_modules(io_libraries REQUIRED IMPORTED_TARGET jansson)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(meros_io STATIC ${sources})
target_link_libraries(meros_io PUBLIC meros_base PkgConfig::io_libraries)
