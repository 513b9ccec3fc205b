file(GLOB sources CONFIGURE_DEPENDS *.c */*.c */*.cpp)
if(NOT MEROS_PROGRAM)
  list(FILTER sources EXCLUDE REGEX "/io/(save/maps|download/http)\\.c$")
endif()
add_library(meros_io STATIC ${sources})

pkg_check_modules(io_libraries REQUIRED IMPORTED_TARGET GLOBAL jansson libarchive libdeflate libxxhash zlib libcrypto)
target_link_libraries(meros_io PUBLIC meros_base PkgConfig::io_libraries Iconv::Iconv OpenMP::OpenMP_C Threads::Threads)
if(MEROS_PROGRAM)
  pkg_check_modules(io_program_libraries REQUIRED IMPORTED_TARGET cairo-pdf libcurl)
  target_link_libraries(meros_io PUBLIC PkgConfig::io_program_libraries)
endif()

# gemmi 0.5 is headers alone, and later releases have a library too. Its CMake package is of no use: on Debian it
# fails unless the gemmi program is installed.
find_path(GEMMI_INCLUDE_DIR gemmi/resinfo.hpp REQUIRED)
target_include_directories(meros_io SYSTEM PRIVATE ${GEMMI_INCLUDE_DIR})
find_library(GEMMI_LIBRARY gemmi_cpp)
if(GEMMI_LIBRARY)
  target_link_libraries(meros_io PRIVATE ${GEMMI_LIBRARY})
endif()
# Or its tables could not be made local to the static library.
set_source_files_properties(structures/gemmi.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
