package dev.dowse.wording;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.request.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SettingTest {
    private static final Pattern STRING = Pattern.compile("\"(?:\\\\.|[^\"\\\\\\n])*+\"");

    /** Those of docker and unshare, which some messages suggest, are no options of dowse's. */
    private static final Pattern OPTION =
            Pattern.compile("(?<![\\w-])--(?!privileged|mount-proc|pid=host)[a-z]{2}|'dowse [a-z]");

    @Test
    void aRefusalNamesTheBuildersMethods() {
        assertThatThrownBy(() -> Request.builder().wakerStacks().build())
                .hasMessage("wakerStacks() is for waits, and none are taken; add offCpu() or longWaits(...)");
    }

    @Test
    void noMessageOfTheLibrarySpellsAnOptionOfTheCommand() throws IOException {
        List<String> strings = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                STRING.matcher(Files.readString(file))
                        .results()
                        .map(MatchResult::group)
                        .forEach(strings::add);
            }
        }
        assertThat(strings).isNotEmpty().filteredOn(OPTION.asPredicate()).isEmpty();
    }
}
