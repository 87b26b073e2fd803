cmake_minimum_required(VERSION 3.21...3.31)
project(richscan LANGUAGES C)

option(RICHSCAN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RICHSCAN_FUZZ "Instrument the extension for libFuzzer (needs clang)" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Cython MODULE REQUIRED VERSION 3.1)
include(UseCython)

# The scanner's rules are plain Python, which the fallback runs. This gives them C types.
set(rules "${CMAKE_CURRENT_BINARY_DIR}/rules_of_the_scanner.pxi")
file(GLOB_RECURSE rule_sources CONFIGURE_DEPENDS ext/translator/*.py src/richscan/_grammar/*.py
  src/richscan/_core/scan/*.py src/richscan/_core/reply/*.py src/richscan/_core/primitives/*.py
  src/richscan/_core/twin/__init__.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rule_sources})
execute_process(COMMAND "${Python_EXECUTABLE}" -B -m translator ../src "${rules}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/ext" COMMAND_ERROR_IS_FATAL ANY)

# Further arguments are files that the source depends on, and that Cython does not report.
function(add_extension package name source)
  cython_transpile("${source}" LANGUAGE C MODULE_NAME "${package}.${name}" OUTPUT_VARIABLE c_source
    DEPENDS ${ARGN} CYTHON_ARGS -I "${CMAKE_CURRENT_SOURCE_DIR}/src" -I "${CMAKE_CURRENT_BINARY_DIR}")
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

# The fallback runs such a file as it is. Compiled under another name, with the types in the .pxd of
# that name, it leaves the fallback pure Python.
function(add_compiled_copy folder name)
  set(copy "${CMAKE_CURRENT_BINARY_DIR}/native_${name}.py")
  configure_file("src/richscan/${folder}/${name}.py" "${copy}" COPYONLY)
  add_extension(richscan.${folder} native_${name} "${copy}"
    "${CMAKE_CURRENT_SOURCE_DIR}/src/richscan/${folder}/native_${name}.pxd")
endfunction()

add_extension(richscan _native ext/_native.pyx)
# The rules are many small functions, more than gcc would inline in one file by default.
target_compile_options(_native PRIVATE $<$<C_COMPILER_ID:GNU>:--param=inline-unit-growth=150>)
add_compiled_copy(_core draft)
add_compiled_copy(_messages deltas)
add_compiled_copy(_policy usual)
