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
# A memory checker would check refail in place of the test, so those runs are left alone. CTest
# tells these files nothing of its mode, but by now it has opened the log for it.
file(GLOB refail_descriptors /proc/self/fd/*)
foreach(refail_descriptor IN LISTS refail_descriptors)
  if(IS_SYMLINK "${refail_descriptor}")
    file(READ_SYMLINK "${refail_descriptor}" refail_open_file)
    if(refail_open_file MATCHES "/Temporary/LastDynamicAnalysis[^/]*$")
      return()
    endif()
  endif()
endforeach()

# A test's properties are set after its command, so those that judge it go through files.
function(refail_rules_of name variable)
  string(MD5 digest "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set(${variable} "@CMAKE_BINARY_DIR@/refail-ctest-rules/${digest}" PARENT_SCOPE)
endfunction()

function(refail_write_rule names kind text)
  foreach(name IN LISTS names)
    refail_rules_of("${name}" rules)
    file(WRITE "${rules}.${kind}" "${text}")
  endforeach()
endfunction()

function(set_tests_properties)
  set(arguments "")
  set(names "")
  set(key NAMES)
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    string(APPEND arguments " \"\${ARGV${index}}\"")
    if(key MATCHES "^(PASS|FAIL)_REGULAR_EXPRESSION$")
      string(TOLOWER "${CMAKE_MATCH_1}" kind)
      list(JOIN ARGV${index} "|" expression)
      refail_write_rule("${names}" ${kind} "${expression}")
    elseif(key MATCHES "^WILL_FAIL$")
      string(TOUPPER "${ARGV${index}}" value)
      if(value MATCHES "^(1|ON|YES|TRUE|Y)$")
        refail_write_rule("${names}" xfail exit)
      else()
        refail_write_rule("${names}" xfail "")
      endif()
    elseif(key MATCHES "^SKIP_RETURN_CODE$")
      refail_write_rule("${names}" skip-status "${ARGV${index}}")
    endif()
    if(key MATCHES "^NAMES$" AND NOT ARGV${index} MATCHES "^PROPERTIES$")
      list(APPEND names "${ARGV${index}}")
    else()
      set(key "${ARGV${index}}")
    endif()
  endforeach()
  cmake_language(EVAL CODE "_set_tests_properties(${arguments})")
endfunction()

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

  # Where CTest looks for a program that is not at the path given. This is CTest's own PATH, not the
  # one that a test's ENVIRONMENT sets.
  set(configurations Release Debug MinSizeRel RelWithDebInfo Deployment Development)
  if(CTEST_CONFIGURATION_TYPE)
    set(configurations "${CTEST_CONFIGURATION_TYPE}")
  endif()
  get_filename_component(folder "${program}" DIRECTORY)
  if(folder STREQUAL "")
    set(folder .)
  endif()
  set(path "")
  foreach(configuration IN LISTS configurations)
    string(APPEND path "${folder}/${configuration}:")
  endforeach()
  string(APPEND path "$ENV{PATH}")

  refail_rules_of("${name}" rules)
  file(REMOVE "${rules}.pass" "${rules}.fail" "${rules}.xfail" "${rules}.skip-status")

  # ${ARGN} would drop the arguments that are empty and split those that hold a semicolon.
  set(command "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    string(APPEND command " \"\${ARGV${index}}\"")
  endforeach()
  cmake_language(EVAL CODE "_add_test(\"\${name}\" [=[@REFAIL_PROGRAM@]=]
    record --in \"\${root}\" --name \"\${name}\" --ctest-path \"\${path}\"
    --ctest-rules \"\${rules}\" \${options} -- ${command})")
endfunction()
]===])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_BINARY_DIR}/refail-ctest.cmake")
