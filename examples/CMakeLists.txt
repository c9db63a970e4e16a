# A small suite to try llheat on. `cargo xtask demo` builds it, runs it and prints its loops.
cmake_minimum_required(VERSION 3.16)
project(examples C CXX)
set(CMAKE_CXX_STANDARD 17)
enable_testing()

add_library(random STATIC random.c)
target_include_directories(random PUBLIC .)

find_package(Threads REQUIRED)
add_executable(sort sort.c)
add_executable(search search.c)
add_executable(paths paths.cpp)
foreach(program sort search paths)
  target_link_libraries(${program} random Threads::Threads)
  add_test(NAME ${program} COMMAND ${program})
  file(WRITE ${CMAKE_BINARY_DIR}/${program}.test "RUN: %S/${program}\n")
endforeach()
configure_file(lit.cfg lit.cfg COPYONLY)
