/*
 * Every parser, and every format that is a table. Where two are triggered by one line, the earlier
 * is asked first.
 */

/* What refail itself saw */
PARSER(refail_log)

/* Kernels and GPUs */
PARSER(kernel)
PARSER(waitcheck)
PARSER(consan)
FORMAT(compute_sanitizer)

/* Sanitizers and valgrind */
PARSER(tsan)
PARSER(lsan)
PARSER(asan)
PARSER(ubsan)
FORMAT(minimal_ubsan)
PARSER(valgrind)

/* Assertions and languages */
PARSER(glib)
FORMAT(assertion)
FORMAT(glibc)
PARSER(glibcxx_debug)
FORMAT(terminate)
FORMAT(signal_handler)
PARSER(cocotb)
PARSER(python)
PARSER(go)
PARSER(rust)
PARSER(java)
PARSER(node)

/* Test frameworks and simulators */
FORMAT(catch2)
FORMAT(doctest)
FORMAT(boost)
FORMAT(cppunit)
FORMAT(cpputest)
FORMAT(qtest)
FORMAT(unity)
FORMAT(cmocka)
FORMAT(check)
FORMAT(criterion)
PARSER(gtest)
PARSER(pytest)
PARSER(unittest)
FORMAT(kunit)
FORMAT(kselftest)
PARSER(tap)
FORMAT(ltp)
FORMAT(xfstests)
FORMAT(blktests)
FORMAT(igt)
FORMAT(ztest)
FORMAT(lava)
FORMAT(ctest)
FORMAT(meson)
FORMAT(lit)
FORMAT(automake)
PARSER(go_test)
FORMAT(cargo)
FORMAT(nextest)
PARSER(uvm)
FORMAT(icarus)
FORMAT(verilator)
PARSER(vcs)
PARSER(vcs_crash)
PARSER(questa)
PARSER(xcelium)
FORMAT(ghdl)
FORMAT(xsim)
FORMAT(riviera)
FORMAT(osvvm)
FORMAT(uvvm)
FORMAT(vunit_log)
FORMAT(vunit)
FORMAT(systemc)
FORMAT(pyuvm)
FORMAT(riscv_tests)

/* What runs them */
FORMAT(build)
FORMAT(scheduler)

/* Last, whatever only looks like a failure */
PARSER(generic)
