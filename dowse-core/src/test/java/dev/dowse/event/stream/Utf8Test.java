package dev.dowse.event.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.event.Value;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class Utf8Test {
    @Provide
    Arbitrary<byte[]> edges() {
        return Arbitraries.of(
                        0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5)
                .map(Integer::byteValue)
                .array(byte[].class)
                .ofMaxSize(4);
    }

    @Property(tries = 70_000)
    void agreesWithTheJdkOnWhatIsText(@ForAll("edges") byte[] bytes) {
        int expected = bytes.length;
        try {
            UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes));
        } catch (CharacterCodingException e) {
            expected = -1;
        }
        assertThat(Utf8.textLength(bytes, 0, bytes.length, false)).isEqualTo(expected);
    }

    @Test
    void aCutThroughACharacterLeavesText() {
        byte[] bytes = "ab€".getBytes(UTF_8);
        assertThat(ValueBuilder.value(out -> out.bytes(bytes, 0, 4, true)))
                .isEqualTo(new Value.Cut(new Value.Text("ab")));
        assertThat(ValueBuilder.value(out -> out.bytes(bytes, 0, 4, false))).isEqualTo(new Value.Bytes("6162e282"));
    }
}
