# tests/*/test_NAME.c and .py become tests by lying there. Those in devices/ take a device's name, and run
# once on each. Status 77 means skipped: no GPU, no such SIMD level, or no shared folder.
add_subdirectory(emulator)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_executable(probe reference/probe.c)
target_link_libraries(probe meros_host)
add_executable(boundary_inputs ../models/train/boundary_inputs.c)
target_link_libraries(boundary_inputs meros_host)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(MEROS_SHARED ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "The folder of reference data that some tests read")

set(devices cpu emulated)
if(MEROS_CUDA)
  list(APPEND devices cuda)
endif()

set(environment MEROS=${PROJECT_BINARY_DIR}/meros MEROS_SHARED=${MEROS_SHARED} MEROS_TESTS=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/profiling:${PROJECT_SOURCE_DIR}/models/train
  PYTHONDONTWRITEBYTECODE=1 OMP_WAIT_POLICY=passive
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0
  TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1)

function(add_meros_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT "${environment}")
endfunction()

file(GLOB test_files CONFIGURE_DEPENDS */test_*.c */test_*.py)
foreach(file ${test_files})
  cmake_path(GET file STEM program)
  string(REPLACE test_ "" name ${program})
  set(variants ${devices})
  if(file MATCHES "\\.c$")
    add_executable(${program} ${file})
    target_link_libraries(${program} meros_commands)
    set(command ${program})
    list(APPEND variants cpu:generic cpu:avx2 cpu:avx512)
  else()
    set(command ${Python3_EXECUTABLE} ${file})
  endif()
  if(file MATCHES "/devices/[^/]*$")
    if(name MATCHES "^network_ops_(edges|gru|ipa)$") # these fit themselves to the card's shared memory
      list(APPEND variants emulated:small)
    endif()
    foreach(device ${variants})
      add_meros_test(${name}.${device} ${command} ${device})
    endforeach()
  else()
    add_meros_test(${name} ${command})
  endif()
endforeach()
# It mostly waits, so it starts first and others run beside it.
set_tests_properties(serve_limits PROPERTIES COST 1000)
