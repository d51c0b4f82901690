package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.isUnavailable;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Trace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Gatherers;
import org.junit.jupiter.params.ParameterizedTest;

/** Parameters, results and expressions, against what places/values.c prints. */
class ValueTest extends EndToEnd {
    private static final List<String> RESULTS =
            List.of("int", "char", "unsigned", "bool", "enum", "text", "pointer", "point", "range", "box", "nothing");

    /** Expressions at the entry of parse, and the member of its printed JSON that each should equal. */
    private static final Map<String, String> MEMBERS = Map.ofEntries(
            entry("req->len", "/len"),
            entry("(*req).id", "/id"),
            entry("req[0].color", "/color"),
            entry("req->path", "/path"),
            entry("str(req->path)", "/path"),
            entry("req->origin", "/origin"),
            entry("req->origin.y", "/origin/y"),
            entry("req->urgent", "/urgent"),
            entry("req->delta", "/delta"),
            entry("req->wide", "/wide"),
            entry("req->tag", "/tag"),
            entry("req->ports", "/ports"),
            entry("req->ports[2]", "/ports/2"),
            entry("req->ratio", "/ratio"),
            entry("counter", "/counter"),
            entry("(int)arg1", "/depth"),
            entry("(int)$rsi", "/depth"),
            entry("((struct request *)arg0)->len", "/len"),
            entry("*(int *)$rdi", "/id"),
            entry("-req->origin.y", "/id"),
            entry("depth + 4", "/id"),
            entry("ret", "/ret"),
            entry("retval", "/ret"));

    /** Expressions that have one value at every entry of parse. */
    private static final Map<String, String> CONSTANTS = Map.ofEntries(
            entry("table", "[10, 20, -30, 40]"),
            entry("table[2]", "-30"),
            entry("home", "{\"x\": 7, \"y\": -8}"),
            entry("scale", "2.5"),
            entry("fraction", "-0.25"),
            entry("greeting", "\"hello, world\""),
            entry("*greeting", "104"),
            entry("str(greeting + 7)", "\"world\""),
            entry("str(greeting, 5)", "\"hello\""),
            entry("buf(greeting, 4)", "\"hell\""),
            entry("buf(bytes, 4)", "{\"@hex\": \"ff00fe41\"}"),
            entry("(unsigned char)table[2]", "226"),
            entry("(enum color)5", "\"GREEN\""),
            entry("table[2] / 4 + table[1] % 3 * 2", "-3"),
            entry("1M", "1048576"),
            entry("10ms", "10000000"),
            entry("comm", "\"prog\""));

    @ParameterizedTest
    @Builds(
            usual = {"gcc-O0-dwarf4", "gcc-O2-dwarf5", "clang-O0-dwarf5", "clang-O2-dwarf4"},
            thorough = {"gcc-O0-dwarf5", "gcc-O2-dwarf4", "clang-O0-dwarf4", "clang-O2-dwarf5"})
    void parametersAndResults(String variant) throws Exception {
        Run run = unharmed(
                events(
                        places(variant),
                        "call:P:integers",
                        "call:P:scalars",
                        "call:P:structures",
                        "call:P:mixed",
                        "call:P:give_*",
                        "uretprobe:P:give_int"),
                places(variant));
        for (String function : List.of("integers", "scalars", "structures")) {
            // As text, so that the order counts too.
            assertThat(run.trace().all("call", function))
                    .extracting(call -> call.get("args").toString())
                    .isEqualTo(run.printed(function));
        }

        JsonNode mixed = run.trace().all("call", "mixed").getFirst().get("args");
        for (Map.Entry<String, JsonNode> truth :
                run.printedJson("mixed").getFirst().properties()) {
            JsonNode value = mixed.path(truth.getKey());
            if (!(truth.getValue().isFloatingPointNumber() && isUnavailable(value))) {
                assertThat(value).as(truth.getKey()).isEqualTo(truth.getValue());
            }
        }

        for (String kind : RESULTS) {
            assertThat(run.trace().all("call", "give_" + kind))
                    .allMatch(call -> call.at("/args/n").asInt() == 3)
                    .extracting(call -> call.get("ret"))
                    .as(kind)
                    .isEqualTo(run.printedJson("give_" + kind));
        }
        assertThat(run.trace().all("call", "give_double"))
                .singleElement()
                .matches(call -> isUnavailable(call.get("ret")));
        assertThat(run.trace().all("return", "give_int"))
                .extracting(event -> event.get("ret"))
                .isEqualTo(run.printedJson("give_int"));
    }

    @ParameterizedTest
    @Builds(
            usual = {"gcc-O2-dwarf5", "clang-O2-dwarf5"},
            thorough = {"gcc-O0-dwarf4", "no-pie"})
    void expressions(String variant) throws Exception {
        List<String> expressions = new ArrayList<>(MEMBERS.keySet());
        expressions.addAll(CONSTANTS.keySet());
        expressions.addAll(List.of("req->next->id", "per_thread", "pid", "tid", "cpu", "duration"));
        // What uses the result is evaluated on return, so it gets probes of its own.
        List<String> onReturn = List.of("ret", "retval", "duration");
        List<String> probes = new ArrayList<>(List.of("call:P:parse(" + String.join(", ", onReturn) + ")"));
        expressions.removeAll(onReturn);
        expressions.stream()
                .sorted()
                .gather(Gatherers.windowFixed(6))
                .forEach(some -> probes.add("call:P:parse(" + String.join(", ", some) + ")"));
        Run run = unharmed(events(places(variant), probes.toArray(String[]::new)), places(variant));
        Trace trace = run.trace();
        List<JsonNode> truth = run.printedJson("parse");

        MEMBERS.forEach((expression, member) -> assertThat(trace.values(expression))
                .as(expression)
                .isEqualTo(truth.stream().map(call -> call.at(member)).toList()));
        CONSTANTS.forEach((expression, value) -> assertThat(trace.values(expression))
                .as(expression)
                .hasSameSizeAs(truth)
                .containsOnly(Trace.parse(value)));
        assertThat(trace.values("req->next->id"))
                .extracting(id -> isUnavailable(id) ? "NULL" : id.toString())
                .isEqualTo(truth.stream()
                        .map(call -> call.get("id").asInt() % 2 == 0 ? "NULL" : "99")
                        .toList());
        assertThat(trace.values("per_thread"))
                .hasSameSizeAs(truth)
                .allMatch(value -> isUnavailable(value) || value.asInt() == 77);
        Map.of("pid", "pid", "tid", "tid", "duration", "duration_ns")
                .forEach((expression, field) -> assertThat(trace.having(expression))
                        .as(expression)
                        .hasSameSizeAs(truth)
                        .allMatch(call -> call.get("args").get(expression).equals(call.get(field))));
        assertThat(trace.values("cpu")).hasSameSizeAs(truth).allMatch(cpu -> cpu.isInt() && cpu.asInt() >= 0);
    }
}
