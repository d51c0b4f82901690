package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Marker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that a process has not mapped yet, or that their paths no longer lead to. */
class MappingTest extends EndToEnd {
    private static final Marker LOOP = Marker.named("loop", "places/lines.c");

    @Test
    void aLibraryThatIsLoadedLaterAndThenAgain() throws Exception {
        String library = fixture("times3/libtwice.so.1");
        List<String> probe = events(library, "call:P:twice(n=value)");
        unharmed(probe, fixture("plugin-host"), library).sawEveryCallOf("twice");
        attached(start(fixture("plugin-host"), library, "wait"), probe).sawEveryCallOf("twice");
    }

    @Test
    void aProgramAndItsDebugFileOnAnOverlayInAnotherMountNamespace() throws Exception {
        // The upper layer is a tmpfs, since an overlay cannot lie on another and the test's folder may be one.
        String container = """
                mkdir layers merged
                mount -t tmpfs tmpfs layers
                mkdir layers/lower layers/upper layers/work
                cp "$1" "$1.debug" layers/lower
                mount -t overlay overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work merged
                exec merged/prog wait
                """;
        Job target = start("unshare", "--mount", "sh", "-ec", container, "sh", places("debuglink"))
                .ready(1);
        Path inside = folder.resolve("merged/prog");
        assertThat(inside).doesNotExist();
        attached(target, List.of(events("prog", LOOP.event()), events(inside.toString(), "call:P:twin")))
                .sawEveryRunOf(LOOP)
                .sawEveryCallOf("twin");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aProgramThatWasDeletedOrReplaced(boolean replaced) throws Exception {
        Path program = Files.copy(
                Path.of(places("gcc-O2-dwarf5")), folder.resolve("prog"), StandardCopyOption.COPY_ATTRIBUTES);
        Job target = start(program, "wait").ready(1);
        Files.delete(program);
        if (replaced) {
            Files.copy(Path.of(places("clang-O0-dwarf4")), program, StandardCopyOption.COPY_ATTRIBUTES);
        }
        attached(target, List.of(events("prog", LOOP.event()), events(program.toString(), "call:P:twin")))
                .sawEveryRunOf(LOOP)
                .sawEveryCallOf("twin");
    }
}
