package dev.dowse.e2e.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.e2e.support.EndToEnd;
import java.util.List;

/** What is given to -e. */
final class EventFuzzer implements Fuzzer {
    @Override
    public List<byte[]> seeds() {
        return Fuzzer.texts(
                "%file,!openat,/^[gs]etuid$,?nothing,39,dup*",
                "write if fd == 1 && count > 2",
                "call:markers:sell(item, cost=price) if price > 0",
                "uprobe:markers:markers.c:21,uretprobe:markers:\"sell*\"",
                "uprobe:markers:main+0,call:markers:[m]easur?",
                "usdt:markers:shop:sale(what=arg0),usdt:markers:shop:*",
                "fault:all");
    }

    @Override
    public boolean accepts(byte[] input) {
        return Plans.accepts(new String(input, UTF_8), EndToEnd.fixture("markers"));
    }
}
