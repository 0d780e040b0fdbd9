cmake_minimum_required(VERSION 4.4)
project(outside C)

find_package(ucsprof 0.1...<1 REQUIRED)

add_executable(shared outside.c)
target_link_libraries(shared PRIVATE ucsprof::ucsprof)

add_executable(static outside.c)
target_link_libraries(static PRIVATE ucsprof::static)
