cmake_minimum_required(VERSION 3.22)
project(snake LANGUAGES CXX)

find_package(ganglion REQUIRED)
ganglion_add_plugin(snake SOURCES snake.cpp KERNELS snake_kernels.hpp)
ganglion_add_plugin(siren SOURCES siren.cpp KERNELS siren_kernels.hpp)
