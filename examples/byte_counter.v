// Counts the bytes of the frames that pass. The bug: `sum` is 16 bits wide, and `total` 32.
module byte_counter (
    input clock,
    input [15:0] frame_length,
    output [31:0] total
);
  reg [15:0] sum = 0;

  always @(posedge clock) sum <= sum + frame_length;

  assign total = sum;
endmodule
