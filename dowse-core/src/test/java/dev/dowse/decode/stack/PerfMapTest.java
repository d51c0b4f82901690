package dev.dowse.decode.stack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PerfMapTest {
    private final PerfMap map = new PerfMap();

    @TempDir
    Path folder;

    private void read(String text, long after, long by) throws IOException {
        try (FileChannel file = FileChannel.open(Files.writeString(folder.resolve("map"), text))) {
            map.read(file, file.size(), new PerfMap.Window(after, by));
        }
    }

    private String name(long address, long time) {
        return map.find(address, time).map(PerfMap.Symbol::name).orElse("none");
    }

    @Test
    void aReusedAddressHasTheNameOfItsTime() throws IOException {
        read("1000 10 first\n", 0, 10);
        read("1000 10 first\n1000 20 second\n", 20, 30);
        assertThat(LongStream.of(5, 15, 25, 35).mapToObj(time -> name(0x1008, time)))
                .containsExactly("first", "first", "first or second", "second");
        assertThat(name(0x1018, 15)).isEqualTo("none");
    }

    @Test
    void aLongerFileCanHaveBeenWrittenAnew() throws IOException {
        read("1000 10 old\n", 0, 10);
        read("1000 10 new\n2000 10 more\n", 20, 30);
        assertThat(name(0x1000, 35) + " " + name(0x2000, 35)).isEqualTo("new more");
    }
}
