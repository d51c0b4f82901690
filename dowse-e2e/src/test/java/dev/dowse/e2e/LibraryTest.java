package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Marker;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Versions, aliases and indirect functions, and glibc with and without its debug information. */
class LibraryTest extends EndToEnd {
    private static final String USER = fixture("symbols-user");
    private static final String LIBC = "/lib/x86_64-linux-gnu/libc.so.6";
    private static final List<String> INDIRECT = List.of(
            "-e", "call:libsymbols:blend(n=arg0)",
            "-e", "call:libc:strlen(s=str(arg0)) if startswith(str(arg0), \"needle\")",
            "-e", "call:libc:memcpy(bytes_copied=arg2) if arg2 > 4320 && arg2 < 4330");

    @Test
    void versionsAndAliases() throws Exception {
        Run run = unharmed(
                events(
                        "libsymbols",
                        "call:P:answer@V1(first=n)",
                        "call:P:answer@@V2(second=n)",
                        "call:P:answer(plain=n)",
                        "call:P:nickname(alias=n)",
                        "call:P:[no][ir]*(either=n)"),
                USER);
        assertThat(run.outcomes("first")).isEqualTo(run.printed("answer@V1"));
        assertThat(run.outcomes("second")).isEqualTo(run.printed("answer@V2"));
        assertThat(run.outcomes("plain")).containsAll(run.printed("answer@V2")).doesNotHaveDuplicates();
        assertThat(run.outcomes("alias")).isEqualTo(run.printed("original"));
        assertThat(run.trace().having("alias"))
                .allMatch(call -> call.get("name").asText().equals("nickname"));
        assertThat(run.outcomes("either")).isEqualTo(run.printed("original"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anIndirectFunctionIsItsImplementation(boolean debugInformation) throws Exception {
        if (!debugInformation) {
            useLibcWithoutDebugInformation();
        }
        checkIndirect(unharmed(INDIRECT, USER));
        checkIndirect(attached(start(USER, "wait"), INDIRECT));
    }

    private static void checkIndirect(Run run) {
        run.sawEveryCallOf("blend");
        assertThat(run.trace().all("call", "strlen"))
                .extracting(call -> call.get("ret"))
                .isEqualTo(run.printedJson("strlen"));
        assertThat(run.trace().all("call", "memcpy"))
                .extracting(call -> call.at("/args/bytes_copied"))
                .isEqualTo(run.printedJson("memcpy"));
    }

    @Test
    void commonFunctionsHaveBuiltInSignatures() throws Exception {
        useLibcWithoutDebugInformation();
        environment.put("DOWSE_FIXTURE", "a value");
        Run run = unharmed(List.of("-e", "call:libc:getenv,call:libc:fopen,call:libc:malloc"), USER);
        assertThat(run.trace().all("call"))
                .allMatch(call -> call.get("object").asText().startsWith(folder.toString()))
                .extracting(call -> call.get("name").asText()
                        + call.get("args").valueStream().toList() + " "
                        + call.get("ret").asText().replaceAll("^0x[1-9a-f]\\p{XDigit}+$", "POINTER"))
                .contains(
                        "getenv[\"DOWSE_FIXTURE\"] a value",
                        "malloc[54321] POINTER",
                        "fopen[\"/dev/null\", \"r\"] POINTER");
    }

    /** A private copy with another build id, for which no debug file is installed. */
    private void useLibcWithoutDebugInformation() throws IOException {
        Matcher id = Pattern.compile("Build ID: (\\w+)")
                .matcher(start("readelf", "-n", LIBC).succeeds().out());
        assertThat(id.find()).isTrue();
        byte[] bytes = Files.readAllBytes(Path.of(LIBC));
        int at = new String(bytes, StandardCharsets.ISO_8859_1)
                .indexOf(new String(HexFormat.of().parseHex(id.group(1)), StandardCharsets.ISO_8859_1));
        bytes[at]++;
        Files.write(folder.resolve("libc.so.6"), bytes);
        environment.put("LD_LIBRARY_PATH", folder.toString());
    }

    @Test
    void glibcsOwnFunctionsLinesAndTypes() throws Exception {
        Matcher caller = Pattern.compile("#1 .*/iofopen\\.c:(\\d+)")
                .matcher(
                        start(GDB, "-ex", "break _IO_new_file_fopen", "-ex", "run >/dev/null", "-ex", "backtrace", USER)
                                .succeeds()
                                .out());
        assertThat(caller.find()).as("libc6-dbg is installed").isTrue();
        Marker line = new Marker(
                "fopen", "iofopen.c", Integer.parseInt(caller.group(1)), List.of("is32", "filename[1]", "*mode"));
        List<JsonNode> gdb = gdb(USER, List.of(line)).get(line.place());
        assertThat(gdb).hasSize(1);

        Trace trace = unharmed(
                        events(
                                "libc",
                                line.event(),
                                "call:P:_int_malloc(bytes) if bytes == 54321",
                                "call:P:__fopen_internal",
                                "call:P:fclose(fp->_fileno, fp->_IO_buf_base)"),
                        USER)
                .trace();
        assertThat(trace.all("probe", line.place()))
                .extracting(hit -> hit.get("args"))
                .isEqualTo(gdb);
        assertThat(trace.all("call", "_int_malloc"))
                .singleElement()
                .matches(call -> call.get("ret").asText().matches("0x\\p{XDigit}{6,}"));
        assertThat(trace.all("call", "__fopen_internal"))
                .extracting(call -> call.get("args"))
                .containsExactly(json(Map.of("filename", "/dev/null", "mode", "r", "is32", 1)));
        assertThat(trace.all("call", "fclose"))
                .extracting(call -> call.get("args"))
                .containsExactly(json(Map.of("fp->_fileno", 3, "fp->_IO_buf_base", "0x0")));
    }
}
