package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A script does the same as instructions and as the evaluator's steps. */
class TranslationTest extends EndToEnd {
    private static final String PROGRAM = fixture("shortcuts");
    private static final List<String> OPERATORS =
            List.of("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", ">=", "==", "!=", "&&", "||");
    private static final List<String> OPERANDS = List.of(
            "arg0",
            "(int64)arg0 - 5",
            "$v",
            "@last[tid]",
            "3",
            "63",
            "64",
            "0",
            "-7",
            "0x123456789ab",
            "*(uint8 *)arg0");

    private final Random random = new Random(1);

    private String expression(int depth) {
        if (depth == 0) {
            return "(" + OPERANDS.get(random.nextInt(OPERANDS.size())) + ")";
        }
        String left = expression(depth - 1);
        String right = expression(random.nextInt(depth));
        String operator = OPERATORS.get(random.nextInt(OPERATORS.size()));
        // A divisor that is known to be zero is refused.
        return random.nextInt(8) == 0
                ? "(" + left + " ? (int64)" + right + " : (int64)" + expression(0) + ")"
                : "(" + left + " " + operator + " " + ("/%".contains(operator) ? "(" + right + " | 1)" : right) + ")";
    }

    private String clause(int number) {
        return """
                uprobe:%s:guarded /arg0 != %d/ {
                    $v = (int64)arg0 * 3; $v = (int64)%s;
                    @sum[%d] = sum($v); @hist = hist($v); @stats = stats($v & 255); @most = max($v);
                    @turns[@turn++ %% 3] = count();
                    if ($v & 1) { @last[tid] = $v & 6; } else { delete(@last[tid]); }
                    if (arg0 == 4) { printf("%%ld %%ld\\n", $v, @last[tid]); }
                }
                """.formatted(PROGRAM, number % 10, expression(3), number);
    }

    /** The fixture prints too, and each run has its own thread. */
    private static List<String> linesOf(Job job) {
        return job.out().replaceAll("@last\\[\\d+", "@last[").lines().sorted().toList();
    }

    private void assertSameBothWays(int clauses) throws IOException {
        String script = IntStream.range(0, clauses).mapToObj(this::clause).collect(Collectors.joining());
        environment.put("DOWSE_DISABLE", "");
        Job translated = start(DOWSE, "script", "-c", PROGRAM, "-e", script).succeeds();
        environment.put("DOWSE_DISABLE", "translation");
        Job evaluated = start(DOWSE, "script", "-c", PROGRAM, "-e", script).succeeds();

        assertThat(translated.out()).contains("@sum[" + (clauses - 1) + "]: ");
        assertThat(linesOf(translated)).isEqualTo(linesOf(evaluated));
        assertThat(translated.err()).isEqualTo(evaluated.err());
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void randomExpressions() throws IOException {
        assertSameBothWays(10);
    }

    /** A step's number is in a map, and only a translation makes it part of an instruction. */
    @Test
    void theInstructionsAreInTheKernel() throws IOException {
        Job service = start(fixture("service")).ready(1);
        for (String disabled : List.of("", "translation")) {
            environment.put("DOWSE_DISABLE", disabled);
            Job script = start(
                    DOWSE,
                    "script",
                    "-p",
                    service.pid(),
                    "-e",
                    "uprobe:service:handle { @ = sum(arg0 ^ 0x123456789ab); }");
            script.until("attached", () -> script.out().contains("Attaching"));
            String dump =
                    "for id in $(sed -n 's/^prog_id:.//p' /proc/$0/fdinfo/* | sort -u); do bpftool prog dump xlated id $id; done";
            assertThat(start("sh", "-c", dump, script.pid()).succeeds().out().contains("0x123456789ab"))
                    .isEqualTo(disabled.isEmpty());
        }
    }

    @Test
    void moreThanThereIsRoomFor() throws IOException {
        assertSameBothWays(120);
    }

    /** It has more keys than a map keeps after their deletion, so that both ways of deleting are taken. */
    @Test
    void deletedEntriesAreGoneAndLeaveTheirRoom() throws IOException {
        String script = """
                tracepoint:syscalls:sys_enter_write { @n++; @[tid + @n] = 0; if (@n % 2000) { delete(@[tid + @n]); } }
                END { clear(@n); }""";
        Job job = start(
                        DOWSE,
                        "script",
                        "-q",
                        "-c",
                        "dd if=/dev/zero of=/dev/null bs=1 count=20000 status=none",
                        "-e",
                        script)
                .succeeds();

        assertThat(job.out().lines().filter(line -> !line.isEmpty()))
                .hasSize(10)
                .allMatch(line -> line.matches("@\\[\\d+\\]: 0"));
        assertThat(job.err()).isEmpty();
    }
}
