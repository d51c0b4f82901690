package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.isUnavailable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Marker;
import dev.dowse.e2e.support.Run;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Probes on source lines, against gdb and against the program's own account. */
class LineTest extends EndToEnd {
    private static final String SOURCE = "places/lines.c";

    @ParameterizedTest
    @Builds(
            usual = {"gcc-O0-dwarf4", "gcc-O2-dwarf5", "clang-O2-dwarf5", "lld", "split", "package-gcc", "dwz"},
            thorough = {
                "gcc-O0-dwarf5",
                "gcc-O2-dwarf4",
                "clang-O0-dwarf4",
                "clang-O0-dwarf5",
                "clang-O2-dwarf4",
                "gold",
                "mold",
                "no-pie",
                "compressed",
                "zstd",
                "debuglink"
            })
    void hitsAndValuesAreThoseOfGdb(String variant) throws Exception {
        String program = places(variant);
        List<Marker> markers = Marker.in(SOURCE).stream()
                .filter(marker -> !marker.expressions().isEmpty())
                .toList();
        Map<String, List<JsonNode>> gdb = gdb(program, markers);
        // Where gdb has no value in this build, an unoptimised one says what it would have been.
        Map<String, List<JsonNode>> unoptimised = gdb(places("gcc-O0-dwarf5"), markers);
        Run run = unharmed(events(program, markers.stream().map(Marker::event).toArray(String[]::new)), program);

        int readByGdb = 0;
        List<String> missed = new ArrayList<>();
        for (Marker marker : markers) {
            List<JsonNode> hits = run.trace().all("probe", marker.place());
            long runs = run.output()
                    .lines()
                    .filter(line -> line.startsWith(marker.name() + " "))
                    .count();
            assertThat(gdb.get(marker.place())).as("gdb at %s", marker).hasSize((int) runs);
            assertThat(hits).as("%s", marker).hasSize((int) runs);
            for (int i = 0; i < runs; i++) {
                for (String expression : marker.expressions()) {
                    JsonNode ours = hits.get(i).get("args").get(expression);
                    JsonNode theirs = gdb.get(marker.place()).get(i).get(expression);
                    String what = expression + " at hit " + i + " of " + marker.name();
                    readByGdb += theirs.isNull() ? 0 : 1;
                    if (!isUnavailable(ours)) {
                        assertThat(ours)
                                .as(what)
                                .isEqualTo(
                                        theirs.isNull()
                                                ? unoptimised
                                                        .get(marker.place())
                                                        .get(i)
                                                        .get(expression)
                                                : theirs);
                    } else if (!theirs.isNull()) {
                        missed.add(what + ": " + ours);
                    }
                }
            }
        }
        assertThat(readByGdb).isGreaterThan(150);
        // gdb can also recover a value from the caller's frame.
        assertThat(missed).hasSizeLessThanOrEqualTo(variant.contains("O0") ? 0 : readByGdb / 10);
    }

    @ParameterizedTest
    @CsvSource({
        "names-g++, names.cc",
        "names-clang++, names.cc",
        "mycrate, mycrate.rs",
        "mycrate-O0, mycrate.rs",
        "goroutines, goroutines.go",
        "goroutines-O0, goroutines.go"
    })
    void soAreThoseInOtherLanguages(String name, String source) throws Exception {
        Marker marker = Marker.in(source).getFirst();
        String program = fixture(name);
        List<JsonNode> gdb = gdb(program, List.of(marker)).get(marker.place());
        assertThat(gdb).extracting(values -> values.get("n").asInt()).containsExactly(1, 2, 3);
        assertThat(unharmed(events(program, marker.event()), program).trace().all("probe", marker.place()))
                .extracting(hit -> hit.get("args"))
                .isEqualTo(gdb);
    }

    @Test
    void foldersTellApartFilesOfOneName() throws Exception {
        String program = places("gcc-O2-dwarf5");
        Marker left = Marker.named("left", "places/left/twin.c");
        Marker right = Marker.named("right", "places/right/twin.c");
        Run run = unharmed(
                events(
                        program,
                        "uprobe:P:left/" + left.place() + "(left=n)",
                        "uprobe:" + program + "@places/right/" + right.place() + "(right=n)"),
                program);
        for (Marker marker : List.of(left, right)) {
            assertThat(run.trace().values(marker.name())).isEqualTo(run.printedJson(marker.name()));
            assertThat(run.trace().having(marker.name())).allSatisfy(hit -> {
                assertThat(hit.get("name").asText()).isEqualTo(marker.place());
                assertThat(hit.get("file").asText()).startsWith("/").endsWith("/places/" + marker.name() + "/twin.c");
                assertThat(hit.get("line").asInt()).isEqualTo(marker.line());
                assertThat(hit.get("function").asText()).isEqualTo("twin");
            });
        }
    }

    @Test
    void aLineWithoutCodeNamesItsNeighbours() throws Exception {
        String program = places("gcc-O0-dwarf5");
        Marker empty = Marker.named("empty", SOURCE);
        Job job = dowse(events(program, "uprobe:P:" + empty.place()), program);
        assertThat(job.status()).isEqualTo(2);
        assertThat(job.out()).isEmpty();
        assertThat(job.err())
                .startsWith("dowse: ")
                .containsPattern("\\b" + (empty.line() - 1) + "\\b")
                .containsPattern("\\b" + (empty.line() + 1) + "\\b");
    }
}
