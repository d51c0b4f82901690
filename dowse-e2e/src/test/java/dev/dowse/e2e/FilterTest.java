package dev.dowse.e2e;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Marker;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Filters, which run in the kernel, and mistakes in expressions. */
class FilterTest extends EndToEnd {
    private static final String PROGRAM = places("gcc-O2-dwarf5");

    /** Filters on parse, and the ids of the requests that each lets through. */
    private static final Map<String, List<Integer>> FILTERS = Map.ofEntries(
            entry("req->len > 1M", List.of(10, 11)),
            entry("req->len == 2K", List.of(5)),
            entry("depth < 0", List.of(0, 1, 2, 3)),
            entry("depth >= -1 && depth <= 1", List.of(3, 4, 5)),
            entry("req->id == 1 || req->id == 2 && depth == 0", List.of(1)),
            entry("!(req->id % 5)", List.of(0, 5, 10)),
            entry("req->id * 3 - 1 == 40 / 2", List.of(7)),
            entry("(req->id & 3) == 1 << 1", List.of(2, 6, 10)),
            entry("req->delta < -4", List.of(0, 1)),
            entry("req->color == BLUE", List.of(2, 5, 8, 11)),
            entry("arg1 > 0x7fffffff", List.of(0, 1, 2, 3)),
            entry("req->next && req->next->id == 99 && depth > 4", List.of(9, 11)),
            entry("req->next->id != 99", List.of()),
            entry("str(req->path) == \"/\"", List.of(3, 7, 11)),
            entry("str(req->path) == \"/api\"", List.of()),
            entry("str(req->path) != \"/index.html\" && req->id < 5", List.of(1, 2, 3)),
            entry("startswith(str(req->path), \"/api/\")", List.of(1, 2, 5, 6, 9, 10)),
            entry("comm == \"prog\" && pid == tid && counter == 0", List.of(4)),
            entry("ret < 0", List.of(3, 6, 9)),
            entry("duration > 3600s", List.of()),
            entry("duration > 0 && ret == 22", List.of(11)));

    @Test
    void eachLetsThroughExactlyItsCalls() throws Exception {
        List<String> filters = FILTERS.keySet().stream().sorted().toList();
        String[] probes = IntStream.range(0, filters.size())
                .mapToObj(i -> "call:P:parse(f" + i + "=req->id) if " + filters.get(i))
                .toArray(String[]::new);
        Trace trace = unharmed(events(PROGRAM, probes), PROGRAM).trace();
        for (int i = 0; i < filters.size(); i++) {
            assertThat(trace.values("f" + i))
                    .extracting(JsonNode::asInt)
                    .as(filters.get(i))
                    .isEqualTo(FILTERS.get(filters.get(i)));
        }
    }

    /** The first of a pair may be one that cannot be evaluated for some calls, or only on their return. */
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "depth < 0; depth >= -1 && depth <= 1",
                "req->next->id != 99; req->color == BLUE",
                "ret < 0; req->color == BLUE",
                "depth < 0; ret < 0",
                "ret < 0; duration > 0 && ret == 22"
            })
    void aCallThatPassesTwoIsReportedOnce(String first, String second) throws Exception {
        List<String> options =
                events(PROGRAM, "call:P:parse(id=req->id) if " + first, "call:P:pars*(id=req->id) if " + second);
        assertThat(unharmed(options, PROGRAM).trace().values("id"))
                .extracting(JsonNode::asInt)
                .isEqualTo(Stream.of(first, second)
                        .map(FILTERS::get)
                        .flatMap(List::stream)
                        .distinct()
                        .sorted()
                        .toList());
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void valuesAndStringsPassEveryVerifier() throws Exception {
        Marker loop = Marker.named("loop", "places/lines.c");
        Run run = unharmed(
                events(
                        PROGRAM,
                        loop.event(),
                        "call:P:parse(id=req->id, path=req->path, origin=req->origin, delta=req->delta) if req->len > 1K && startswith(str(req->path), \"/api\")",
                        "call:P:give_text if str(ret) == \"lo, world\""),
                PROGRAM);
        run.sawEveryRunOf(loop);
        assertThat(run.trace().all("call", "parse"))
                .extracting(call -> call.get("args"))
                .hasSize(4)
                .isEqualTo(run.printedJson("parse").stream()
                        .filter(call -> call.get("len").asLong() > 1024
                                && call.get("path").asText().startsWith("/api"))
                        .map(call -> ((ObjectNode) call).retain("id", "path", "origin", "delta"))
                        .toList());
        assertThat(run.trace().all("call", "give_text"))
                .extracting(call -> call.get("ret"))
                .isEqualTo(run.printedJson("give_text"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            call:P:parse if depth > 1 && dpeth < 5     | dpeth
            call:P:parse(depth, req->lenn)             | lenn
            call:P:parse if depth > * / 3              | / 3
            call:P:parse if req->len > 10parsecs       | 10parsecs
            call:P:parse if str(req->path) == "open    | "open
            call:P:parse(((struct reqest *)arg0)->id)  | struct reqest
            uprobe:P:parse if depth > 0 && ret == 1    | ret
            """)
    void aMistakeGetsACaret(String event, String culprit) throws Exception {
        Job job = dowse(events(PROGRAM, event), PROGRAM);
        assertThat(job.status()).as(job.err()).isEqualTo(2);
        assertThat(job.out()).isEmpty();
        List<String> lines = job.err().lines().toList();
        assertThat(lines).hasSize(3);
        assertThat(lines.getFirst()).startsWith("dowse: ");
        assertThat(lines.get(1)).contains(culprit);
        assertThat(lines.get(2)).matches(" *\\^[~^]*");
        int start = lines.get(1).lastIndexOf(culprit);
        assertThat(lines.get(2).indexOf('^')).as(job.err()).isBetween(start, start + culprit.length() - 1);
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aThreadThatIsAlreadyBlockedIsJudgedAtOnce() throws Exception {
        Job service = start(fixture("service")).ready(1);
        service.until("blocked", () -> service.proc("syscall").startsWith("0 "));
        for (int fd = 0; fd < 2; fd++) {
            Job tracer = attach("-p", service.pid(), "--time", "0.1s", "-e", "read if fd == " + fd);
            assertThat(tracer.succeeds().trace().all("syscall")).hasSize(1 - fd);
        }
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void alsoByWhatItsArgumentsPointTo() throws Exception {
        Job reader = start("sh", "-c", "mkfifo pipe; exec cat pipe");
        reader.until("blocked", () -> reader.proc("wchan").matches("wait_for_partner|fifo_open"));
        Map<String, Integer> calls = Map.of("filename == \"pipe\" && filename[1] == 105", 1, "filename == \"pip\"", 0);
        for (String filter : calls.keySet()) {
            Job tracer = attach("-p", reader.pid(), "--time", "0.1s", "-e", "openat if " + filter);
            assertThat(tracer.succeeds().trace().all("syscall")).hasSize(calls.get(filter));
        }
    }
}
