/* Every parser. Where two are triggered by one line, the earlier is asked first. */

/* What refail itself saw */
PARSER(refail_log)

/* Kernels and GPUs */
PARSER(kernel)
PARSER(waitcheck)
PARSER(consan)

/* Sanitizers and valgrind */
PARSER(tsan)
PARSER(lsan)
PARSER(asan)
PARSER(ubsan)
PARSER(valgrind)

/* Assertions and languages */
PARSER(glib)
PARSER(assertion)
PARSER(glibc)
PARSER(glibcxx_debug)
PARSER(terminate)
PARSER(cocotb)
PARSER(python)
PARSER(go)
PARSER(rust)
PARSER(java)
PARSER(node)

/* Test frameworks and simulators */
PARSER(gtest)
PARSER(pytest)
PARSER(unittest)
PARSER(tap)
PARSER(ctest)
PARSER(meson)
PARSER(go_test)
PARSER(cargo_test)
PARSER(uvm)
PARSER(icarus)
PARSER(verilator)
PARSER(vcs)
PARSER(vcs_crash)
PARSER(questa)
PARSER(xcelium)
PARSER(ghdl)

/* Last, whatever only looks like a failure */
PARSER(generic)
