add_library(meros_cpu STATIC memory.c open.c parallel.c)
target_link_libraries(meros_cpu PUBLIC meros_arena OpenMP::OpenMP_C)

set(levels generic)
if(MEROS_SANITIZE MATCHES fuzzer) # no fuzz target reaches these, and they are slow to compile
  set(flags_generic -fno-sanitize=all)
elseif(MEROS_SANITIZE) # one level is enough, with this processor's instructions
  set(flags_generic -march=native)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(meros_cpu PRIVATE MEROS_X86_LEVELS)
  list(APPEND levels avx2 avx512 avx512bf16)
  set(flags_avx2 -march=x86-64-v3)
  set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)
  set(flags_avx512bf16 ${flags_avx512} -mavx512bf16 -mavx512vnni)
endif()

file(GLOB levelled_sources CONFIGURE_DEPENDS ops/*.c)
foreach(level ${levels})
  add_library(meros_cpu_${level} OBJECT ${levelled_sources})
  target_compile_definitions(meros_cpu_${level} PRIVATE MEROS_LEVEL=${level})
  target_compile_options(meros_cpu_${level} PRIVATE ${flags_${level}} -fno-trapping-math -Wno-psabi)
  target_link_libraries(meros_cpu_${level} PRIVATE OpenMP::OpenMP_C)
  target_sources(meros_cpu PRIVATE $<TARGET_OBJECTS:meros_cpu_${level}>)
endforeach()

# Tracking the variables of the aligner's unrolled code for a debugger takes most of a sanitized build's time.
if(MEROS_SANITIZE)
  set_source_files_properties(ops/align.c ops/align_wide.c PROPERTIES COMPILE_OPTIONS -g1)
endif()

# Checks on each step of the register tile would make the sanitized networks several times slower. Its loads and
# stores still have ASan's.
if(MEROS_SANITIZE MATCHES address)
  set_source_files_properties(ops/product.c PROPERTIES COMPILE_OPTIONS
    "-O2;-g1;-fno-sanitize=undefined;-fno-sanitize-address-use-after-scope")
endif()
