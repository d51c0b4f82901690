package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Exports;
import dev.dowse.binary.elf.Extent;
import dev.dowse.e2e.support.EndToEnd;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A runtime is known by what its file exports, whichever hash table its linker has made. */
class ExportsTest extends EndToEnd {
    @ParameterizedTest
    @ValueSource(strings = {"libcaller.so", "libcaller-sysv.so"})
    void areWhereNmSays(String name) throws Exception {
        String listed = start("nm", "--dynamic", fixture(name)).succeeds().out();
        try (ElfFile elf = ElfFile.open(Path.of(fixture(name)), name)) {
            Exports exports = new Exports(elf);
            Extent found = exports.find("call_back").orElseThrow();
            assertThat(listed).contains("%016x T call_back\n".formatted(found.start()), " U mkdir");
            assertThat(exports.has("mkdir")).isFalse();
            assertThat(exports.has("call_")).isFalse();
        }
    }
}
