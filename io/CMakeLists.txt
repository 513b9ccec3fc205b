pkg_check_modules(io_libraries REQUIRED IMPORTED_TARGET jansson libarchive libdeflate libxxhash)

file(GLOB sources CONFIGURE_DEPENDS *.c structures/*.c structures/*.cpp database/*.c)
add_library(meros_io STATIC ${sources})
target_link_libraries(meros_io PUBLIC meros_base PkgConfig::io_libraries Threads::Threads)

# gemmi 0.5 is headers alone; later releases come with a library and a CMake package.
find_package(gemmi QUIET CONFIG)
if(TARGET gemmi::gemmi_cpp)
  target_link_libraries(meros_io PRIVATE gemmi::gemmi_cpp)
else()
  find_path(GEMMI_INCLUDE_DIR gemmi/resinfo.hpp REQUIRED)
  target_include_directories(meros_io SYSTEM PRIVATE ${GEMMI_INCLUDE_DIR})
endif()
