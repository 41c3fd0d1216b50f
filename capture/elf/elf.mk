# The demanglers. libiberty is a static archive, so it costs nothing at start-up.
LIBS += -liberty
