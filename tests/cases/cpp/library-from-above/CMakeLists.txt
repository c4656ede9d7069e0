cmake_minimum_required(VERSION 3.18)
project(rules LANGUAGES CXX)
add_subdirectory(core)
