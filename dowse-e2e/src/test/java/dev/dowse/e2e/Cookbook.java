package dev.dowse.e2e;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Manual;
import dev.dowse.e2e.support.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;

/** Runs a command of docs/cookbook.md as it stands there. A test has the name of its heading. */
abstract class Cookbook extends Servers {
    static final String PAGE = "docs/cookbook.md";

    private String question = "";

    @BeforeEach
    void learnQuestion(TestInfo test) {
        question = test.getTestMethod().orElseThrow().getName().toLowerCase(Locale.ROOT);
    }

    static String nameOf(String heading) {
        return heading.replaceAll("\\W", "").toLowerCase(Locale.ROOT);
    }

    Job recipe() throws IOException {
        String section = Manual.find(PAGE, "(?ms)^## (.*?)(?=^## |\\z)").stream()
                .filter(text -> nameOf(text.substring(0, text.indexOf('\n'))).equals(question))
                .findFirst()
                .orElseThrow();
        String arguments =
                section.split("\n    \\$ dowse ", -1)[1].lines().findFirst().orElseThrow();
        environment.put("DOWSE", DOWSE);
        environment.put("HOME", folder.toString());
        return start("bash", "-c", "PATH=/usr/bin:$PATH; exec \"$DOWSE\" " + arguments);
    }

    Job recipe(Job target) throws IOException {
        return recipe(target.pid());
    }

    Job recipe(int pid) throws IOException {
        environment.put("PID", Integer.toString(pid));
        return recipe().tracing();
    }

    static String interrupted(Job dowse) throws Exception {
        return dowse.signal("INT").succeeds().err() + dowse.out();
    }

    void ask(Object... command) throws IOException {
        start("redis-cli", "-s", "redis.sock", List.of(command)).succeeds();
    }

    static String incident(String name) {
        return Path.of(System.getProperty("cases"))
                .resolveSibling("incidents")
                .resolve(name)
                .toString();
    }
}
