package dev.dowse.language.script;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.language.expr.Syntax;
import dev.dowse.language.script.syntax.AttachPoint;
import dev.dowse.language.script.syntax.Clause;
import dev.dowse.language.script.syntax.Construct;
import dev.dowse.language.script.syntax.ScriptParser;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.language.script.syntax.Statement;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptParserTest {
    private static final String FILE = """
            #!/usr/bin/env -S dowse script
            // One comment.
            #ifndef BPFTRACE_HAVE_BTF
            #include <linux/sched.h>
            #endif
            BEGIN, /* another */
            i:s:1
            /pid/
            {
            \tprint("größe"); // A third.
            }
            """;

    private static List<Clause> parse(String text, String... parameters) {
        ScriptText script = new ScriptText("s.bt", text, List.of(parameters));
        return ScriptParser.parse(script).orRefusal(script).clauses();
    }

    @ParameterizedTest
    @CsvSource({
        "u:libc:malloc, UPROBE, libc, malloc",
        "ur:/usr/bin/bash:read*, URETPROBE, /usr/bin/bash, read*",
        "uprobe:./app:ns::Cache::get, UPROBE, ./app, ns::Cache::get",
        "'uprobe:\"./my app\":\"f(int, int)\"', UPROBE, ./my app, 'f(int, int)'",
        "uprobe:$1:$2+4, UPROBE, first, second+4",
        "U:./app:shop:sale, USDT, ./app, shop:sale",
        "t:sched:sched_switch, TRACEPOINT, sched, sched_switch",
        "kr:vfs_read, KRETPROBE, kernel, vfs_read"
    })
    void aProbeIsTakenApart(String typed, EventSpec.Probe.Kind kind, String object, String where) {
        assertThat(parse(typed + "{}", "first", "second").getFirst().points())
                .singleElement()
                .isInstanceOfSatisfying(
                        AttachPoint.Code.class,
                        code -> assertThat(List.of(code.kind(), code.object(), code.where()))
                                .containsExactly(kind, object, where));
    }

    @ParameterizedTest
    @CsvSource({"p:hz:100, 10000000", "interval:s:2, 2000000000", "i:ms:1_500, 1500000000", "profile:us:10, 10000"})
    void aTimerHasItsPeriod(String typed, long nanos) {
        assertThat(((AttachPoint.Timer) parse(typed + " {}").getFirst().points().getFirst()).periodNanos())
                .isEqualTo(nanos);
    }

    @Test
    void onlyTheLastSlashEndsAPredicate() {
        assertThat(parse("BEGIN /8 / 2/ {}").getFirst().predicate().orElseThrow())
                .isEqualTo(new Syntax.Binary(9, "/", new Syntax.Numeral(7, 8), new Syntax.Numeral(11, 2)));
    }

    @Test
    void anElseIfIsABranchWithinTheElse() {
        Statement statement = parse("END { if (1) {} else if 2 { return } else { $a = 1; $b <<= 2 } }")
                .getFirst()
                .body()
                .statements()
                .getFirst();
        Construct.Branch first = (Construct.Branch) ((Statement.Evaluation) statement).expression();
        Construct.Branch second = (Construct.Branch) first.otherwise().orElseThrow();

        assertThat(((Construct.Block) second.then()).statements())
                .singleElement()
                .isInstanceOf(Statement.Return.class);
        assertThat(((Construct.Block) second.otherwise().orElseThrow()).statements())
                .map(each -> ((Statement.Assignment) each).operator())
                .containsExactly("", "<<");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n", "\r"})
    void aFileMeansTheSameHoweverItWasSaved(String lineEnd) {
        String saved = "\uFEFF" + FILE.replace("\n", lineEnd);

        assertThat(parse(saved))
                .isEqualTo(parse(FILE))
                .singleElement()
                .matches(clause -> clause.points().size() == 2
                        && clause.body().statements().size() == 1);
        assertThatThrownBy(() -> parse(saved.replace("); //", ") ] //")))
                .hasMessageStartingWith("s.bt:10:17: ")
                .isInstanceOfSatisfying(
                        RequestException.class,
                        e -> assertThat(e.excerpt())
                                .contains(new RequestException.Excerpt(" print(\"größe\") ] // A third.", 16)));
    }
}
