package dev.dowse.language.script;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.language.expr.Routines;
import dev.dowse.language.script.compile.ScriptCompiler;
import dev.dowse.language.script.model.Listing;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.syntax.ScriptParser;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.request.RequestException;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Types, and what is refused. In a script here, ‸ marks the place of its mistake and ¶ ends a line. */
class ScriptCompilerTest {
    private static Listing compile(String program) {
        ScriptText text = new ScriptText("s.bt", program, List.of("word"));
        ScriptCompiler compiler = new ScriptCompiler(
                new ScriptCompiler.Subject(text, ScriptParser.parse(text).orRefusal(text), OptionalInt.empty(), true));
        Routines routines = new Routines();
        compiler.probes(routines);
        compiler.compile(routines);
        return compiler.listing();
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            begin {¶  $i = 0;¶  unroll(‸1000) { $i++; }¶} => or write a for loop
            begin { ‸break; } => this is in no loop
            end { @m = 1; for ($entry : ‸@m) { } } => has no keys to go through
            begin { for ($i : 0..3) { } print(‸$i); } => $i has no value yet
            begin { let $a = 1; let ‸$a = 2; } => exists already
            begin { let ‸$a: uint8 = 300; } => does not fit in $a
            begin { $a = ‸if (pid) { 1 }; } => add an else
            begin { if comptime (‸pid) { } } => leave out comptime
            `#define TWICE(x) x * 2¶begin { print(‸TWICE(1)); }` => write macro TWICE
            macro one() { 1 } macro ‸one() { 2 } begin {} => defined twice
            macro again() { ‸again() } begin { again(); } => itself
            `‸#ifdef CONFIG_SMP¶#endif` => keep the part that applies
            `‸#ifdef BPFTRACE_HAVE_BTF¶BEGIN {}` => add #endif
            struct point { int x; } begin { print(((struct point *)0)->‸y); } => 'y'
            begin { print((‸struct nowhere *)0); } => there is no type 'struct nowhere'
            begin { print((‸uint8[3])(uint32)1); } => this casts 4 bytes to 3
            config = { ‸max_map_key = 2 } begin {} => did you mean 'max_map_keys'
            config = { ‸stack_mode = wide } begin {} => give one of bpftrace, perf, raw
            let @m = ‸tree(5); begin {} => no such kind of map
            ‸fn f(): void {} begin {} => write a macro
            begin { print((a=1, ‸a=2)); } => has this field twice
            begin { print(pton(‸"1.2.3")); } => this is no IP address
            begin { print(nsecs(‸wall)); } => this is no clock
            begin { ‸static_assert(1 > 2, "too small"); } => too small
            BEGIN { ‸system("true"); } => a script only watches
            BEGIN { ‸signal("KILL"); } => a script only watches
            BEGIN { ‸override(0); } => a script only watches
            ‸kfunc:vfs_read {} => use kprobe: or kretprobe:
            BEGIN, ‸software:faults:1 {} => software: probes are not supported
            ‸uprob:libc:malloc {} => there is no kind of probe 'uprob'
            ‸uprobe:malloc {} => write it as in uprobe:libc:malloc
            ‸uprobe:/usr/lib/*:malloc {} => list the files
            ‸kprobe:vfs_read+4 {} => probe its entry
            ‸interval:hours:1 {} => write it as in interval:hz:99
            ‸profile:us:1 {} => 10 us or more
            uprobe:‸$2:main {} => give it after the script
            BEGIN ‸END {} => probes have commas between them
            BEGIN { print(1) ‸print(2) } => expected ';' or '}'
            BEGIN { print(1);‸ => but found the end
            BEGIN { print(‸"a);¶ print("b"); } => this quote is never closed
            BEGIN {} ‸/* a => this comment is never closed
            // Nothing.‸ => the script has no probes
            BEGIN { print(‸“a”); } => has no meaning here
            BEGIN { print(‸1.5); } => whole numbers
            BEGIN { print(‸$x); } => $x has no value yet
            BEGIN { $x = 1; } END { print(‸$x); } => assign to it first, in this clause
            BEGIN { $x = 1; ‸$x = "a"; } => $x holds a number, and not a string
            BEGIN { @m = 1; }¶END { ‸@m = "a"; } => @m holds a number elsewhere, and a string here
            BEGIN { @m[1] = 1; ‸@m["a"] = 1; } => @m is keyed by [a number] elsewhere, and [a string] here
            BEGIN { @m = count(); ‸@m = sum(1); } => holds count() elsewhere, and sum() here
            BEGIN { @m = lhist(1, 0, 9, 1); ‸@m = lhist(1, 0, 9, 3); } => lhist() from 0 to 9 by 1 elsewhere
            BEGIN { @m = lhist(1, 0, 9, ‸0); } => 1 to 1000 buckets
            BEGIN { @m = lhist(1, 0, ‸pid, 1); } => known before the script runs
            BEGIN { @h = hist(1); $x = ‸@h; } => a histogram can only be added to
            BEGIN { print(‸@typo); } => nothing is ever assigned to @typo
            BEGIN { print(@m); @m = ‸pdi; } => did you mean 'pid'
            BEGIN { $x = ‸count(); } => can only be assigned to a map
            BEGIN { $x = ‸exit(); } => make it a statement of its own
            BEGIN { ‸prinft("a"); } => did you mean 'print' or 'printf'
            BEGIN { ‸exit(1, 2); } => write exit(
            BEGIN { printf(‸"%d %d", 1); } => the format takes 2 values, and has 1
            BEGIN { printf("%s", ‸pid); } => read what it points to with str()
            BEGIN { printf("%d", ‸comm); } => use %s
            BEGIN { printf(‸"%f", 1); } => '%f' is not a conversion
            BEGIN { ‸time("%Q"); } => %Q is not supported in a time
            BEGIN /comm ‸== 1/ {} => a string cannot be compared with a number
            BEGIN /pid ‸= 1/ {} => expected '/'
            BEGIN { pid ‸= 1; } => to compare, write ==
            BEGIN { print(pid ‸? 1 : "a"); } => make them the same
            BEGIN { print((1, 2).‸2); } => it has .0 to .1
            BEGIN { print(pid ‸/ 0); } => divides by zero
            BEGIN { print(‸arg0); } => only probes in code have arguments
            BEGIN { print(‸retval); } => only uretprobe: and kretprobe: have it
            BEGIN { print(‸cpid); } => start a command with launch(...)
            BEGIN { print(‸ustack); } => has no stack to show
            BEGIN { @m[1] = 1; clear(‸@m[1]); } => remove an entry with delete()
            profile:hz:9 { ‸@m[ustack] = 1; } => can only be added to
            """)
    void aRefusalHasALineAColumnAndAHint(String marked, String hint) {
        String before = marked.substring(0, marked.indexOf('‸'));
        String place =
                (before.chars().filter(c -> c == '¶').count() + 1) + ":" + (before.length() - before.lastIndexOf('¶'));

        assertThatThrownBy(() -> compile(marked.replace("‸", "").replace('¶', '\n')))
                .isInstanceOf(RequestException.class)
                .hasMessageStartingWith("s.bt:" + place + ": ")
                .hasMessageContaining(hint);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            END { @m = @later; } BEGIN { @later = comm; } => a string
            BEGIN { @m = @m + 1; } => a number
            begin { if (@m[pid] == "") { @m[pid] = comm; } } => a string
            begin { while (@m < 3) { @m++; } } => a number
            BEGIN { $t = (1, ("a", 2)); @m = $t.1; } => a tuple of (a string, a number)
            profile:hz:9 { @m = pid ? ustack(2) : ustack(2); } => a ustack of 2 frames
            """)
    void aMapsTypeComesFromAllItsUses(String program, String description) {
        assertThat(compile(program).maps())
                .filteredOn(map -> map.name().equals("@m"))
                .map(map -> map.value().description())
                .containsExactly(description);
    }

    @Test
    void aKeyHasRoomForItsLongestString() {
        ScriptMap map = compile("BEGIN { @m[\"a\"] = 1; } END { @m[\"a string of 20 bytes\"] = 2; }")
                .maps()
                .getFirst();

        assertThat(map.keySize()).isEqualTo(ScriptMap.FIRST_KEY + 24);
    }

    @Test
    void whatIsTooLargeIsRefused() {
        String maps = IntStream.range(0, 513).mapToObj(i -> "@m" + i + " = 1;").collect(Collectors.joining());

        assertThatThrownBy(() -> compile("BEGIN {" + maps + "}")).hasMessageContaining("can have 512 maps");
        assertThatThrownBy(() -> compile("BEGIN { print(" + "(".repeat(9999) + "1); }"))
                .hasMessageContaining("nested too deeply");
        assertThatThrownBy(() -> compile("BEGIN {" + "if (1) {".repeat(9999)))
                .hasMessageContaining("nested too deeply");
        assertThatThrownBy(() -> compile("BEGIN {" + "print(pid);".repeat(9999) + "}"))
                .hasMessageContaining("too much");
        assertThatThrownBy(() -> compile("BEGIN { @m = (@m, 1); }")).isInstanceOf(RequestException.class);
    }

    private static Arbitrary<String> filled(Arbitrary<String> forms, Arbitrary<String> parts) {
        return Combinators.combine(forms, parts, parts)
                .as((form, first, second) -> form.replace("A", first).replace("B", second));
    }

    @Provide
    Arbitrary<String> actions() {
        Arbitrary<String> leaves = Arbitraries.of(
                "1", "0", "-9", "pid", "comm", "\"a\"", "$n", "$s", "@n", "@s[1]", "@new", "ustack", "$#", "$n++",
                "--@n");
        Arbitrary<String> forms = Arbitraries.of(
                "A",
                "A",
                "(A + B)",
                "(A / B)",
                "(A == B)",
                "(A && B)",
                "!A",
                "*A",
                "&A",
                "(A, B)",
                "A.0",
                "A[B]",
                "A->x",
                "(A ? B : A)",
                "(int8)A",
                "(char *)A",
                "str(A)",
                "str(A, B)",
                "buf(A, B)",
                "strncmp(A, B, 2)",
                "usym(A)",
                "ntop(A)",
                "bswap(A)",
                "@k[A]",
                "kstack(A)",
                "strftime(A, B)",
                "startswith(A, B)",
                "reg(A)");
        Arbitrary<String> statements = Arbitraries.of(
                "print(A)",
                "print(A, B)",
                "printf(\"%s %d\", A, B)",
                "$v = A",
                "@k[A] = B",
                "@k[A] += B",
                "@k[A]++",
                "@new = A",
                "@h[A] = hist(B)",
                "@a[A] = min(B)",
                "delete(A)",
                "delete(A, B)",
                "zero(A)",
                "join(A)",
                "time(A)",
                "A",
                "A = B",
                "A |= B",
                "if (A) { $w = B; }");
        return filled(statements, filled(forms, filled(forms, leaves)))
                .list()
                .ofMinSize(1)
                .ofMaxSize(2)
                .map(all -> String.join("; ", all));
    }

    @Property(tries = 500)
    void anyActionsCompileOrAreRefusedWithAPlace(@ForAll("actions") String actions) {
        try {
            assertThat(compile("profile:hz:9 { $n = 1; $s = comm; @n = 1; @s[1] = comm;\n" + actions + " }")
                            .probes())
                    .isEqualTo(1);
        } catch (RequestException e) {
            assertThat(e).hasMessageMatching("s\\.bt:[12]:\\d+: .+");
        }
    }
}
