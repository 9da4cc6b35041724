# cmake -S examples/cpp -B build/cpp -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/cpp
cmake_minimum_required(VERSION 3.16)
project(power_iteration CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(libtensor 1.0 REQUIRED)

add_executable(power_iteration power_iteration.cpp)
target_link_libraries(power_iteration PRIVATE libtensor::shared)

add_executable(power_iteration_static power_iteration.cpp)
target_link_libraries(power_iteration_static PRIVATE libtensor::static)
