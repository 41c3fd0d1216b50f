// +seed=N chooses one operation and its operands. +vcd writes alu.vcd.
module alu_tb;
  reg [2:0] op;
  reg signed [7:0] a, b;
  wire signed [7:0] y;
  integer seed;

  alu dut (.op(op), .a(a), .b(b), .y(y));

  initial begin
    if (!$value$plusargs("seed=%d", seed)) seed = 1;
    if ($test$plusargs("vcd")) begin
      $dumpfile("alu.vcd");
      $dumpvars;
    end
    op = seed;
    repeat (20) begin
      a = $random(seed) >> 8;
      b = $random(seed) >> 8;
      #10
      case (op)
        0: if (y !== a + b) $fatal(1, "add: got %0d", y);
        1: if (y !== a - b) $fatal(1, "subtract: got %0d", y);
        2: if (y !== (a & b)) $fatal(1, "and: got %0d", y);
        3: if (y !== (a | b)) $fatal(1, "or: got %0d", y);
        4: if (y !== (a ^ b)) $fatal(1, "xor: got %0d", y);
        5: if (y !== a >>> b[2:0]) $fatal(1, "shift: got %0d", y);
        6: if (y !== (a < b)) $fatal(1, "compare: got %0d", y);
        7: if (y !== a * b) $fatal(1, "multiply: got %0d", y);
      endcase
    end
    $display("TEST PASSED");
  end
endmodule
