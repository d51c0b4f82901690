package dev.dowse.e2e.support;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads allowed-skips.txt. */
final class AllowedSkips {
    private AllowedSkips() {}

    /** Why each test, as Class.method, is left out of this run. */
    static Map<String, String> ofThisRun() {
        List<String> lacking = new ArrayList<>(
                List.of(System.getenv().getOrDefault("DOWSE_DISABLE", "").split(",", -1)));
        if ("6.1".equals(System.getenv("DOWSE_GUEST"))) {
            lacking.addAll(List.of("uprobe_multi", "unlocked_uprobes"));
        }
        Path file = Path.of(System.getProperty("checkout"), "dowse-e2e/src/test/resources/allowed-skips.txt");
        Map<String, String> reasons = new HashMap<>();
        for (String paragraph : Job.read(file).split("\n\n", -1)) {
            List<String> lines = paragraph.lines().toList();
            if (lacking.containsAll(List.of(lines.getFirst().split(":", -1)[0].split(" and ", -1)))) {
                lines.stream().skip(1).forEach(test -> reasons.put(test, lines.getFirst()));
            }
        }
        return reasons;
    }
}
