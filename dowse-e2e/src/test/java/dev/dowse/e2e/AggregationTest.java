package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Summaries by expression, histograms and nesting. */
class AggregationTest extends EndToEnd {
    private static final String PROGRAM = places("gcc-O2-dwarf5");

    private static Map<JsonNode, Long> countsByKey(Trace trace) {
        return trace.all("summary", "parse").stream()
                .collect(Collectors.toMap(
                        row -> row.get("by"), row -> row.get("count").asLong()));
    }

    private static Map<JsonNode, Long> count(Stream<JsonNode> calls, Function<JsonNode, Map<String, Object>> key) {
        return calls.collect(Collectors.groupingBy(call -> json(key.apply(call)), Collectors.counting()));
    }

    @Test
    void byTwoExpressionsWithoutSendingEvents() throws Exception {
        Run run = unharmed(
                List.of("-s", "--by", "req->color, req->id / 6 - 1", events(PROGRAM, "call:P:parse")), PROGRAM);
        assertThat(run.trace().all("call")).isEmpty();
        assertThat(countsByKey(run.trace()))
                .hasSize(6)
                .isEqualTo(count(
                        run.printedJson("parse").stream(),
                        call -> Map.of(
                                "req->color",
                                call.get("color"),
                                "req->id / 6 - 1",
                                call.get("id").asInt() / 6 - 1)));
    }

    @Test
    void byAStringAfterAFilter() throws Exception {
        Run run = unharmed(
                List.of("-s", "--by", "str(req->path)", events(PROGRAM, "call:P:parse if depth > -3")), PROGRAM);
        assertThat(countsByKey(run.trace()))
                .hasSize(4)
                .isEqualTo(count(
                        run.printedJson("parse").stream()
                                .filter(call -> call.get("depth").asInt() > -3),
                        call -> Map.of("str(req->path)", call.get("path"))));
    }

    @Test
    void byTheResult() throws Exception {
        Run run = unharmed(List.of("-s", "--by", "ret % 4", events(PROGRAM, "call:P:parse")), PROGRAM);
        assertThat(countsByKey(run.trace()))
                .isEqualTo(count(
                        run.printedJson("parse").stream(),
                        call -> Map.of("ret % 4", call.get("ret").asInt() % 4)));
    }

    @Test
    void aHistogramHoldsTheDurationsOfTheEvents() throws Exception {
        Run run = unharmed(
                List.of("-S", "--histogram", events(fixture("returns"), "call:P:descend")),
                fixture("returns"),
                "recursion");
        List<Long> durations = run.sawEveryCallOf("descend").trace().all("call").stream()
                .map(call -> call.get("duration_ns").asLong())
                .toList();
        JsonNode row = run.trace().all("summary", "descend").getFirst();
        assertThat(row.get("total_ns").asLong())
                .isEqualTo(durations.stream().mapToLong(Long::longValue).sum());
        assertThat(row.get("overhead_ns").asLong())
                .isBetween(1L, row.get("total_ns").asLong());
        assertThat(row.get("histogram")
                        .valueStream()
                        .mapToInt(bucket -> bucket.get("count").asInt())
                        .sum())
                .isEqualTo(200);
        for (JsonNode bucket : row.get("histogram")) {
            long from = bucket.get("from_ns").asLong();
            long to = bucket.get("to_ns").asLong();
            assertThat(Long.bitCount(to)).isOne();
            assertThat(from).isIn(0L, to / 2);
            assertThat(durations)
                    .filteredOn(duration -> duration >= from && duration < to)
                    .as("%s", bucket)
                    .hasSize(bucket.get("count").asInt());
        }
    }

    @Test
    void aGraphGivesCallsAndSyscallsTheirDepth() throws Exception {
        Trace trace = unharmed(
                        List.of("--graph", events(PROGRAM, "call:P:outer", "call:P:inner", "call:P:leaf", "getppid")),
                        PROGRAM)
                .trace();
        int top = trace.all("call", "outer").getFirst().get("depth").asInt();
        assertThat(trace.lines())
                .filteredOn(line ->
                        Set.of("call", "syscall").contains(line.get("kind").asText()))
                .extracting(event ->
                        event.get("name").asText() + " " + (event.get("depth").asInt() - top))
                .containsExactly("getppid 2", "leaf 2", "inner 1", "leaf 1", "outer 0");
    }
}
