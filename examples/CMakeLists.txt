# A project of its own, that uses an installed meros: cmake -S examples -B out -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(find_relatives LANGUAGES C)
find_package(meros 0.1 REQUIRED)

add_executable(find_relatives find_relatives.c)
target_link_libraries(find_relatives meros::meros)

add_executable(find_relatives_static find_relatives.c)
target_link_libraries(find_relatives_static meros::meros_static)
