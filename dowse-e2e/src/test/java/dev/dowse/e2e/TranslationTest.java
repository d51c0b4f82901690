package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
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

    /** Each is filled in with a number. */
    private static final List<String> TEXTS = List.of(
            "comm",
            "$s",
            "\"short\"",
            "(%s & 1 ? \"one\" : \"a text that is longer than thirty-two bytes\")",
            "str(&$s + (%s & 3))",
            "strerror(%s & 31)",
            "@text");

    /** Each is filled in with a number and two strings. */
    private static final List<String> STATEMENTS = List.of(
            "$v += (int64)%s;",
            "$s = %2$s;",
            "@text = %2$s;",
            "@words[%2$s, %1$s & 3] = count();",
            "$v += (%2$s == %3$s) + strcontains(%2$s, %3$s) + strlen(%3$s);",
            "$v += has_key(@set, %1$s & 7); @set[%1$s & 7] = 1;",
            "$v += delete(@set, %s & 7) + len(@set);",
            "@pair = ((int64)%s, %s); $v += @pair.0;",
            "@bytes = (uint8[8])(uint64)%s; $v += { $b = @bytes; $b[1] };",
            "print(((int64)%s, %s));");

    /** Each is filled in with a number, two statements, and a digit for the names of its variables. */
    private static final List<String> BLOCKS = List.of(
            "if (%s) { %s } else { %s }",
            "for ($i%4$d : 0..(%1$s & 3)) { %2$s if ($v & 4) { break; } %3$s }",
            "$n%4$d = 3; while ($n%4$d-- > 0) { if (%1$s & 1) { continue; } %2$s }",
            "for ($e%4$d : @set) { $v += (int64)$e%4$d.0; } %2$s",
            "$v ^= { %2$s (int64)%1$s };");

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

    private String text() {
        return TEXTS.get(random.nextInt(TEXTS.size())).formatted(expression(1));
    }

    private String statement(int depth) {
        return depth == 0
                ? STATEMENTS.get(random.nextInt(STATEMENTS.size())).formatted(expression(1), text(), text())
                : BLOCKS.get(random.nextInt(BLOCKS.size()))
                        .formatted(expression(1), statement(depth - 1), statement(random.nextInt(depth)), depth);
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

    private String clauseOfStatements(int number) {
        return """
                uprobe:%s:guarded {
                    $v = (int64)arg0; $s = "start"; @last[tid] = $v; @set[$v & 7] = 1; @text = $s;
                    %s
                    @sum[%3$d] = sum(0); @sum[%3$d] = sum($v); @ends[$s] = count();
                }
                """.formatted(PROGRAM, statement(2), number);
    }

    private void assertSameBothWays(int clauses, IntFunction<String> clause) throws IOException {
        String script = IntStream.range(0, clauses).mapToObj(clause).collect(Collectors.joining());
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
        assertSameBothWays(10, this::clause);
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void randomStatements() throws IOException {
        assertSameBothWays(8, this::clauseOfStatements);
    }

    @Test
    @Tag(Runner.SOAK)
    void manyRandomStatements() throws IOException {
        for (int i = 0; i < 60; i++) {
            assertSameBothWays(6, this::clauseOfStatements);
        }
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
            script.until("attached", () -> script.out().contains("Attached"));
            String dump =
                    "for id in $(sed -n 's/^prog_id:.//p' /proc/$0/fdinfo/* | sort -u); do bpftool prog dump xlated id $id; done";
            assertThat(start("sh", "-c", dump, script.pid()).succeeds().out().contains("0x123456789ab"))
                    .isEqualTo(disabled.isEmpty());
        }
    }

    @Test
    void moreThanThereIsRoomFor() throws IOException {
        assertSameBothWays(120, this::clause);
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
