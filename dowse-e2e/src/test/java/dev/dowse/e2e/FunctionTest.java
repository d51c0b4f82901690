package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.isUnavailable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A function's name covers whatever the compiler made of it, and counts each call once. */
class FunctionTest extends EndToEnd {
    private static final String OPTIMISED = places("gcc-O2-dwarf5");

    @Test
    void theCompilerReallyMadeClones() throws Exception {
        List<String> symbols = start("nm", "--just-symbols", OPTIMISED)
                .succeeds()
                .out()
                .lines()
                .toList();
        assertThat(symbols)
                .contains("scaled.constprop.0", "measured.isra.0", "guarded.part.0", "guarded", "copied")
                .doesNotContain("scaled", "measured");
        assertThat(symbols).filteredOn("twin"::equals).hasSize(2);
        assertThat(disassemble("drain")).containsPattern("\\sj\\w+ +\\p{XDigit}+ <drain>");
    }

    private String disassemble(String function) throws IOException {
        return start("objdump", "--no-show-raw-insn", "--disassemble=" + function, OPTIMISED)
                .succeeds()
                .out();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "gcc-O0-dwarf5",
                "gcc-O2-dwarf4",
                "gcc-O2-dwarf5",
                "clang-O0-dwarf4",
                "clang-O2-dwarf5",
                "split",
                "dwz"
            })
    void copiesClonesAndStatics(String variant) throws Exception {
        String program = places(variant);
        Run run = unharmed(
                events(
                        program,
                        "call:P:copied",
                        "call:P:guarded",
                        "call:P:scaled",
                        "call:P:measured(n)",
                        "call:P:twin",
                        "call:P:drain",
                        "uprobe:P:copied",
                        "uprobe:P:guarded",
                        "uprobe:P:drain"),
                program);
        run.sawEveryCallOf("scaled", "measured", "twin", "drain");
        for (String function : List.of("copied", "guarded", "drain")) {
            assertThat(run.trace().all("probe", function)).as(function).hasSameSizeAs(run.printed(function));
        }
        for (String function : List.of("copied", "guarded")) {
            checkPartlyInlined(run, function, variant.contains("O0"));
        }
        assertThat(run.trace().all("call", "copied"))
                .filteredOn(call -> call.has("unfinished"))
                .isNotEmpty();
        assertThat(run.trace().values("factor"))
                .hasSameSizeAs(run.printed("scaled"))
                .allMatch(factor -> factor.asInt() == 7 || (variant.startsWith("clang-O2") && isUnavailable(factor)));
    }

    private static void checkPartlyInlined(Run run, String function, boolean everyArgument) {
        List<JsonNode> calls = run.trace().all("call", function);
        List<String> truth = run.printed(function);
        assertThat(calls).as(function).hasSameSizeAs(truth);
        for (int i = 0; i < calls.size(); i++) {
            JsonNode call = calls.get(i);
            JsonNode n = call.at("/args/n");
            if (everyArgument || !isUnavailable(n)) {
                assertThat(truth.get(i)).as("%s", call).startsWith(n + " ");
            }
            if (call.has("unfinished")) {
                assertThat(call.get("unfinished").asText()).contains("inlined");
            } else {
                assertThat(truth.get(i)).as("%s", call).endsWith(" " + call.get("ret"));
            }
        }
        assertThat(calls).filteredOn(call -> call.at("/args/n").isNumber()).hasSizeGreaterThan(calls.size() / 2);
    }

    @Test
    void anOffsetInsideALoopFiresEachTimeRound() throws Exception {
        List<Long> addresses = Pattern.compile("(?m)^ +(\\p{XDigit}+):\t")
                .matcher(disassemble("drain"))
                .results()
                .map(instruction -> Long.parseLong(instruction.group(1), 16))
                .toList();
        Run run = unharmed(events(OPTIMISED, "uprobe:P:drain+" + (addresses.get(1) - addresses.getFirst())), OPTIMISED);
        assertThat(run.trace().all("probe")).hasSize(5 * run.printed("drain").size());
    }

    @Test
    void aGlobOfThousandsListsTheSiteThatTheKernelRefuses() throws Exception {
        Run run = unharmed(events(fixture("many"), "call:P:step_*"), fixture("many"));
        assertThat(run.trace().all("call").stream()
                        .map(call -> call.get("name"))
                        .distinct())
                .hasSize(2500);
        assertThat(asPrinted(run.trace())).isEqualTo(run.output().lines().toList());
        assertThat(run.messages()).contains("step_refused");
    }

    @Test
    void soDoesAGlobAttachedByPerfEvents() throws Exception {
        environment.put("DOWSE_DISABLE", "uprobe_multi");
        Run run = unharmed(events(fixture("many"), "call:P:step_[2r][5e]*"), fixture("many"));
        assertThat(asPrinted(run.trace()))
                .isNotEmpty()
                .isEqualTo(run.output()
                        .lines()
                        .filter(line -> line.startsWith("step_25"))
                        .toList());
        assertThat(run.messages()).contains("step_refused");
    }

    private static List<String> asPrinted(Trace trace) {
        return trace.all("call").stream()
                .map(call -> call.get("name").asText() + " " + call.at("/args/n") + " " + call.get("ret"))
                .toList();
    }
}
