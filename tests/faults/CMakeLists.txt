add_executable(fail_call fail_call.c)
add_library(fail_allocation MODULE fail_allocation.c)
target_link_libraries(fail_call Threads::Threads)
# They stand between the program and its sanitizer, which must see the true caller: hence tail calls.
foreach(target fail_call fail_allocation)
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()
