pkg_check_modules(io_libraries REQUIRED IMPORTED_TARGET jansson libarchive libdeflate libxxhash zlib cairo-pdf libcurl libcrypto)

file(GLOB sources CONFIGURE_DEPENDS *.c */*.c */*.cpp)
add_library(meros_io STATIC ${sources})
target_link_libraries(meros_io PUBLIC meros_base PkgConfig::io_libraries OpenMP::OpenMP_C Threads::Threads)

# gemmi 0.5 is headers alone, and later releases have a library too. Its CMake package is of no use: on Debian it
# fails unless the gemmi program is installed.
find_path(GEMMI_INCLUDE_DIR gemmi/resinfo.hpp REQUIRED)
target_include_directories(meros_io SYSTEM PRIVATE ${GEMMI_INCLUDE_DIR})
find_library(GEMMI_LIBRARY gemmi_cpp)
if(GEMMI_LIBRARY)
  target_link_libraries(meros_io PRIVATE ${GEMMI_LIBRARY})
endif()
