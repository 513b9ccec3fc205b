# Both libraries are made of one object: the functions of meros.h, linked with just what they need of the layers, in
# which every other name is then local. So neither has the program's dependencies, nor can clash with a caller's names.
file(STRINGS ${PROJECT_SOURCE_DIR}/include/meros.h functions REGEX "^MEROS_API")
list(TRANSFORM functions REPLACE "^[^(]*(meros_[a-z_]+)\\(.*" "\\1")
list(TRANSFORM functions PREPEND -Wl,--require-defined= OUTPUT_VARIABLE roots)
list(TRANSFORM functions PREPEND --keep-global-symbol= OUTPUT_VARIABLE exports)
set(layers meros_host meros_models meros_cpu meros_io meros_arena meros_base)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
add_custom_command(OUTPUT meros.o DEPENDS ${layers} VERBATIM
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,--force-group-allocation ${roots} ${archives} -o meros.o
  COMMAND ${CMAKE_OBJCOPY} ${exports} meros.o)
add_custom_target(meros_object DEPENDS meros.o)

# As plain flags, which a program in C can use, and which pkg-config's and CMake's package files share.
set(needed ${io_libraries_LDFLAGS})
if(GEMMI_LIBRARY)
  cmake_path(GET GEMMI_LIBRARY PARENT_PATH gemmi_folder)
  list(APPEND needed -L${gemmi_folder} -lgemmi_cpp)
endif()
if(NOT Iconv_IS_BUILT_IN)
  cmake_path(GET Iconv_LIBRARY PARENT_PATH iconv_folder)
  list(APPEND needed -L${iconv_folder} -liconv)
endif()
list(APPEND needed ${OpenMP_C_FLAGS} -lstdc++ -lm -ldl -pthread)

add_library(meros_shared SHARED ${CMAKE_CURRENT_BINARY_DIR}/meros.o)
add_library(meros_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/meros.o)
foreach(library meros_shared meros_static)
  add_dependencies(${library} meros_object)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME meros LINKER_LANGUAGE CXX)
  target_include_directories(${library} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
target_link_libraries(meros_static INTERFACE ${needed})
target_link_options(meros_static INTERFACE $<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${MEROS_MODULE_DIR}>)

target_link_libraries(meros_shared PRIVATE PkgConfig::io_libraries Iconv::Iconv OpenMP::OpenMP_C Threads::Threads
  ${CMAKE_DL_LIBS} $<$<BOOL:${GEMMI_LIBRARY}>:${GEMMI_LIBRARY}>)
# It stays loaded, since OpenMP's threads and the modules' handlers outlive their calls.
target_link_options(meros_shared PRIVATE LINKER:-z,defs LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
set_target_properties(meros_shared PROPERTIES EXPORT_NAME meros)
meros_set_run_path(meros_shared $ORIGIN/meros/${PROJECT_VERSION} $ORIGIN)
if(NOT SKBUILD) # a wheel has no links, and would hold three copies
  set_target_properties(meros_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  install(TARGETS meros_static EXPORT meros)
endif()
install(TARGETS meros_shared EXPORT meros)
