package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.Recording;
import dev.dowse.e2e.support.Browser;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.Diff;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Two recordings of a program that does the same work in each, but for one function. */
class DiffTest extends EndToEnd {
    private static final String PROGRAM = """
            import sys, time
            def steady(): time.sleep(0.2)
            def changed(): time.sleep(float(sys.argv[1]))
            def added(): time.sleep(0.15)
            def dropped(): time.sleep(0.15)
            steady(); changed(); globals()[sys.argv[2]]()
            """;

    private void record(String name, Object... arguments) throws IOException {
        start(DOWSE, "record", "--off-cpu", "-o", name, "/usr/bin/python3", "-c", PROGRAM, List.of(arguments))
                .succeeds();
    }

    @Test
    void theLargestChangeComesFirstInEveryForm() throws Exception {
        record("old", 0.1, "dropped");
        record("new", 0.8, "added");

        List<String> changes =
                start(DOWSE, "diff", "--format", "json", "old", "new").succeeds().trace().all("change").stream()
                        .filter(change -> change.get("of").asText().equals("wait"))
                        .map(change -> change.get("trend").asText() + " "
                                + change.get("name").asText().replace("sleep in ", ""))
                        .toList();
        assertThat(changes).startsWith("slower changed").contains("new added", "gone dropped");

        Diff diff = Recording.open(folder.resolve("new")).diff(Recording.open(folder.resolve("old")));
        assertThat(diff.changes())
                .anyMatch(change -> change.name().endsWith("changed") && change.trend() == Diff.Trend.FASTER);

        start(DOWSE, "diff", "-o", "diff.html", "old", "new").succeeds();
        try (Browser browser = new Browser()) {
            browser.open(folder.resolve("diff.html"));
            assertThat(browser.text("body")).contains("changed");
            browser.hasNoComplaints();
        }
    }

    @Test
    void aLongerWindowOnTheSameWorkIsNoChange() throws Exception {
        Job target = start(fixture("incidents"), "hoards").ready(1);
        start(DOWSE, "record", "--off-cpu", "-o", "old", "--time", "500ms", "-p", target.pid())
                .succeeds();
        start(DOWSE, "record", "--off-cpu", "-o", "new", "--time", "1500ms", "-p", target.pid())
                .succeeds();
        Trace trace = start(DOWSE, "diff", "--format", "json", "old", "new")
                .succeeds()
                .trace();
        assertThat(trace.all("comparison").getFirst().get("scale").asDouble()).isGreaterThan(1);
        assertThat(trace.all("change")).isEmpty();
    }
}
