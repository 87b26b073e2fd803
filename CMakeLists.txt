cmake_minimum_required(VERSION 3.21...3.31)
project(richscan LANGUAGES C)

option(RICHSCAN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RICHSCAN_FUZZ "Instrument the extension for libFuzzer (needs clang)" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Cython MODULE REQUIRED VERSION 3.1)
include(UseCython)

cython_transpile(ext/_native.pyx LANGUAGE C MODULE_NAME richscan._native OUTPUT_VARIABLE native_c)
python_add_library(_native MODULE "${native_c}" WITH_SOABI)
target_include_directories(_native PRIVATE ext)

if(RICHSCAN_SANITIZE)
  target_compile_options(_native PRIVATE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g)
  target_link_options(_native PRIVATE -fsanitize=address,undefined)
endif()
if(RICHSCAN_FUZZ)
  # Cython's argument handling adds zero to a null pointer, which clang alone reports.
  target_compile_options(_native PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
endif()

install(TARGETS _native DESTINATION richscan)
