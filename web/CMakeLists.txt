add_library(meros_web STATIC bundled.c)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS *.html *.css *.js)
set_source_files_properties(bundled.c PROPERTIES
  COMPILE_DEFINITIONS MEROS_WEB_DIR="${CMAKE_CURRENT_SOURCE_DIR}" OBJECT_DEPENDS "${page_files}")
