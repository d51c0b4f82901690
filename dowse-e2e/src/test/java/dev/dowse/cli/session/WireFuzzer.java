package dev.dowse.cli.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.cli.session.protocol.Wire;
import dev.dowse.e2e.fuzz.Fuzzer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;

/** What comes in on a session's socket. */
public final class WireFuzzer implements Fuzzer {
    private static byte[] bytesOf(List<String> texts) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Wire.write(out, texts);
        return out.toByteArray();
    }

    @Override
    public List<byte[]> seeds() throws IOException {
        return List.of(bytesOf(List.of("DESCRIBE")), bytesOf(List.of("SNAPSHOT", "/var/log/caf\u00e9", "")));
    }

    @Override
    public boolean accepts(byte[] input) throws IOException {
        List<String> texts;
        try {
            texts = Wire.read(new ByteArrayInputStream(input));
        } catch (IOException e) {
            return false;
        }
        assertThat(Wire.read(new ByteArrayInputStream(bytesOf(texts)))).isEqualTo(texts);
        return true;
    }
}
