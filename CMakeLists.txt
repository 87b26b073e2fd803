cmake_minimum_required(VERSION 3.21...3.31)
project(richscan LANGUAGES C)

option(RICHSCAN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RICHSCAN_FUZZ "Instrument the extension for libFuzzer (needs clang)" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Cython MODULE REQUIRED VERSION 3.1)
include(UseCython)

# These are one source for both backends. Under another name they leave the fallback pure Python.
set(draft "${CMAKE_CURRENT_BINARY_DIR}/native_draft.py")
configure_file(src/richscan/_core/draft.py "${draft}" COPYONLY)
set(deltas "${CMAKE_CURRENT_BINARY_DIR}/native_deltas.py")
configure_file(src/richscan/_messages/deltas.py "${deltas}" COPYONLY)
set(usual "${CMAKE_CURRENT_BINARY_DIR}/native_usual.py")
configure_file(src/richscan/_policy/usual.py "${usual}" COPYONLY)

function(add_extension package name source)
  cython_transpile("${source}" LANGUAGE C MODULE_NAME "${package}.${name}" OUTPUT_VARIABLE c_source
    CYTHON_ARGS -I "${CMAKE_CURRENT_SOURCE_DIR}/src")
  python_add_library(${name} MODULE "${c_source}" WITH_SOABI)
  target_include_directories(${name} PRIVATE ext)
  if(RICHSCAN_SANITIZE)
    target_compile_options(${name} PRIVATE
      -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g)
    target_link_options(${name} PRIVATE -fsanitize=address,undefined)
  endif()
  if(RICHSCAN_FUZZ)
    # Cython's argument handling adds zero to a null pointer, which clang alone reports.
    target_compile_options(${name} PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
  endif()
  string(REPLACE "." "/" folder "${package}")
  install(TARGETS ${name} DESTINATION "${folder}")
endfunction()

add_extension(richscan _native ext/_native.pyx)
add_extension(richscan._core native_draft "${draft}")
add_extension(richscan._messages native_deltas "${deltas}")
add_extension(richscan._policy native_usual "${usual}")
