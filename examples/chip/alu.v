// An 8-bit ALU with three bugs, each marked.
module alu (
    input [2:0] op,
    input [7:0] a, b,
    output reg [7:0] y
);
  always @*
    case (op)
      0: y = a + b;
      1: y = a - b;
      2: y = a & b;
      3: y = a | b;
      4: y = a ^ b;
      5: y = a >> b[2:0];  // bug: should be $signed(a) >>> b[2:0]
      6: y = a < b;  // bug: should be $signed(a) < $signed(b)
      7: y = a[6:0] * b;  // bug: should be a * b
    endcase
endmodule
