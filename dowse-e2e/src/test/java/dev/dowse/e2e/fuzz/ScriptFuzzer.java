package dev.dowse.e2e.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.language.script.compile.ScriptCompiler;
import dev.dowse.language.script.syntax.Program;
import dev.dowse.language.script.syntax.ScriptParser;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.util.List;
import java.util.OptionalInt;

/** A script, from its text to the steps that the kernel would be given. */
final class ScriptFuzzer implements Fuzzer {
    @Override
    public List<byte[]> seeds() {
        return Fuzzer.texts(
                "uprobe:markers:sell /arg0 > 0/ { @start[tid] = nsecs; @[comm, arg1 % 3] = count(); }\n"
                        + "uretprobe:markers:sell /@start[tid]/ { @ns = hist(nsecs - @start[tid]); delete(@start[tid]); }",
                "BEGIN { $t = (1, \"a\"); printf(\"%-5d %s %x\\n\", $t.0, $t.1, $1); time(\"%H:%M\\n\"); }",
                "#!/usr/bin/env bpftrace\n/* a */ interval:ms:100 { print(@m, 5, 2); clear(@m); } // b\n"
                        + "profile:hz:99 { @m[ustack(3), kstack] = sum(cpu); }",
                "usdt:markers:shop:audit { if (arg0 < 2) { @l = lhist(arg0, 0, 100, 10); } else { @s = stats(arg0); }"
                        + " $x = arg0 ? str(arg1, 8) : \"none\"; @n++; @n <<= 1; print(buf(arg1, 4)); }",
                "END { @a = avg((int8)-1); @b = max(elapsed); zero(@a); print(strncmp(comm, str($2), 3));"
                        + " print(ntop(2, 0x7f000001)); print(strftime(\"%S\", nsecs)); exit(); }");
    }

    @Override
    public boolean accepts(byte[] input) {
        try {
            ScriptText text = new ScriptText("s.bt", new String(input, UTF_8), List.of("7", "word"));
            Request request = Request.builder().build();
            Program program = ScriptParser.parse(text).orRefusal(text);
            ScriptCompiler compiler =
                    new ScriptCompiler(new ScriptCompiler.Subject(text, program, OptionalInt.of(1), true));
            Plan.of(request, Scope.of(request, Plans.launchOf(EndToEnd.fixture("markers"))), compiler);
            return true;
        } catch (RequestException e) {
            return false;
        }
    }
}
