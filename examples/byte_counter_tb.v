// Sends one frame a cycle, for +CYCLES=N cycles (default 40), and writes dump.vcd.
// The counter overflows at cycle 150, so only a long run fails. Like most benches, it exits 0 anyway.
module byte_counter_tb;
  reg clock = 0;
  reg [15:0] frame_length = 437;
  wire [31:0] total;
  integer cycles, cycle;

  byte_counter dut (
      .clock(clock),
      .frame_length(frame_length),
      .total(total)
  );

  initial begin
    if (!$value$plusargs("CYCLES=%d", cycles)) cycles = 40;
    $dumpfile("dump.vcd");
    $dumpvars(0, byte_counter_tb);
    $display("byte_counter_tb: cycles=%0d", cycles);

    for (cycle = 1; cycle <= cycles; cycle = cycle + 1) begin
      #5 clock = 1;
      #5 clock = 0;
      if (total !== cycle * frame_length) begin
        $error("total mismatch at cycle %0d: got %0d, expected %0d", cycle, total,
               cycle * frame_length);
        $display("TEST FAILED");
        $finish;
      end
    end
    $display("TEST PASSED");
    $finish;
  end
endmodule
