package dev.dowse.decode.stack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.fuzz.Fuzzer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;

/** A map that is read as it grows has to give the names that it gives when read at once. */
public final class PerfMapFuzzer implements Fuzzer {
    private static final PerfMap.Window WRITTEN = new PerfMap.Window(0, 2);

    @Override
    public List<byte[]> seeds() {
        return Fuzzer.texts("""
                1000 20 JS:*outer app.js:1:2
                0x0000000000001010 0x0000000000000040 int Middle.run(int, long)
                7fffffffffffff00 100 last
                """);
    }

    @Override
    public boolean accepts(byte[] input) throws IOException {
        PerfMap whole = new PerfMap();
        whole.read(new ByteArrayInputStream(input), input.length, WRITTEN);
        PerfMap growing = new PerfMap();
        for (int size : new int[] {input.length / 3, input.length / 2, input.length}) {
            growing.read(new ByteArrayInputStream(input, (int) growing.bytesRead(), input.length), size, WRITTEN);
        }
        for (long address = 0xff0; address < 0x1060; address += 8) {
            assertThat(growing.find(address, 1)).isEqualTo(whole.find(address, 1));
        }
        return whole.find(0x1020, 1).isPresent();
    }
}
