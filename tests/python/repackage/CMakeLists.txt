# Stands in for the project in the check of the wheel: it installs from a tree that is built
# already, by that tree's own rules.
cmake_minimum_required(VERSION 3.24)
project(repackage NONE)

install(SCRIPT "$ENV{STRIA_BUILD_DIR}/cmake_install.cmake" ALL_COMPONENTS)
