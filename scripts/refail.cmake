# Makes CTest record every test under its own name, with no change to the project (CMake 3.18+):
#
#     cmake -B build -DCMAKE_PROJECT_INCLUDE=/usr/local/share/refail/refail.cmake
#
# The records go to $REFAIL_DIR if ctest runs with it, and else to refail-runs in the build folder.
# REFAIL_OPTIONS is a list of further options for `refail record`.
#
# CMake's own launcher hooks know no test names and pass over tests that are scripts. So this
# replaces add_test() in the files that ctest reads, which also covers tests discovered at that time.

include_guard(GLOBAL)

find_program(REFAIL_PROGRAM refail REQUIRED
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../bin" "${CMAKE_CURRENT_LIST_DIR}/../build"
  NO_CMAKE_FIND_ROOT_PATH)
set(REFAIL_OPTIONS "" CACHE STRING "Further options for refail record")

file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/refail-ctest.cmake" @ONLY CONTENT [===[
function(add_test name program)
  set(root [=[@CMAKE_BINARY_DIR@/refail-runs]=])
  set(options [=[@REFAIL_OPTIONS@]=])
  if(DEFINED ENV{REFAIL_DIR})
    get_filename_component(root "$ENV{REFAIL_DIR}" ABSOLUTE)
  endif()
  # CTest's word for a test that this configuration lacks.
  if(program MATCHES "^NOT_AVAILABLE$")
    _add_test("${name}" NOT_AVAILABLE)
    return()
  endif()

  # ${ARGN} would drop the arguments that are empty and split those that hold a semicolon.
  set(command "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    string(APPEND command " \"\${ARGV${index}}\"")
  endforeach()
  cmake_language(EVAL CODE "_add_test(\"\${name}\" [=[@REFAIL_PROGRAM@]=]
    record --in \"\${root}\" --name \"\${name}\" \${options} -- ${command})")
endfunction()
]===])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_BINARY_DIR}/refail-ctest.cmake")
