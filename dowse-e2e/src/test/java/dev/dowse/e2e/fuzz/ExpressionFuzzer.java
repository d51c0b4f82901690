package dev.dowse.e2e.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.e2e.support.EndToEnd;
import java.util.List;

/** An expression, as a value and as a filter, at a place with variables. */
final class ExpressionFuzzer implements Fuzzer {
    @Override
    public List<byte[]> seeds() {
        return Fuzzer.texts(
                "argc > 1 && str(argv[1]) == \"wait\\n\" || !(arg0 & 0x1f)",
                "stock[argc % 4] * -discount / 3 << 2 >= 'a'",
                "*(unsigned short *)&stock[1] ^ ~0777 | (long)**argv",
                "argc ? pid - tid : $rdi + 18446744073709551615",
                "comm != \"m*\"");
    }

    @Override
    public boolean accepts(byte[] input) {
        String text = new String(input, UTF_8);
        String program = EndToEnd.fixture("markers");
        boolean asValue = Plans.accepts("uprobe:markers:main(x=" + text + ")", program);
        return Plans.accepts("call:markers:main if " + text, program) && asValue;
    }
}
