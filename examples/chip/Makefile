# One compiled image, shared by every seed: make run SEED=7 PLUSARGS=+vcd

SEED = 1

build/alu.vvp: alu_tb.v alu.v
	mkdir -p build
	iverilog -g2012 -o $@ $^

.PHONY: run
run: build/alu.vvp
	vvp -n $< +seed=$(SEED) $(PLUSARGS)
