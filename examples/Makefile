# Builds the examples in the current directory: make -f examples/Makefile

VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
CFLAGS := -g -O0 -Wall -Wextra

.PHONY: all
all: byte_counter.vvp cache journal ledger

byte_counter.vvp: byte_counter_tb.v byte_counter.v
	iverilog -g2012 -o $@ $^

cache: CFLAGS += -fsanitize=address
ledger: CFLAGS += -pthread
