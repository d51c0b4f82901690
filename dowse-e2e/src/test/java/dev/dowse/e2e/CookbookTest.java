package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Manual;
import dev.dowse.e2e.support.Runner;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The cookbook's recipes for traces and profiles. */
class CookbookTest extends Cookbook {
    @Test
    void everyRecipeHasATest() {
        assertThat(Manual.find(PAGE, "(?m)^## (.*)"))
                .hasSameSizeAs(Manual.find(PAGE, "(?m)^    \\$ (.*)"))
                .map(Cookbook::nameOf)
                .isSubsetOf(Stream.of(CookbookTest.class, CookbookIncidentTest.class, CookbookRequestTest.class)
                        .flatMap(tests -> Arrays.stream(tests.getDeclaredMethods()))
                        .map(Method::getName)
                        .map(Cookbook::nameOf)
                        .toList());
    }

    @Test
    void whyIsItStuck() throws Exception {
        start("flock", "app.lock", "sh", "-c", "echo ready; read -r _").ready(1);
        Job dowse = recipe(start("flock", "app.lock", "true"));
        dowse.until("announced", () -> dowse.err().contains("LOCK_EX"));
        assertThat(interrupted(dowse))
                .containsPattern("flock\\(fd: 3<.*/app\\.lock>, cmd: LOCK_EX\\) \\.\\.\\.\n +\\w*flock")
                .contains("__libc_start_main");
    }

    @Test
    void whichFileIsMissing() throws Exception {
        Job dowse = recipe();
        assertThat(dowse.status()).isEqualTo(128);
        assertThat(dowse.err()).containsPattern("openat\\(.*/\\.gitconfig\".* = -1 ENOENT");
    }

    @Test
    void whoAllocates() throws Exception {
        Files.writeString(folder.resolve("data"), "data");
        assertThat(recipe().succeeds().err()).contains("libc:malloc", "lzma_stream_encoder");
    }

    @Test
    void whichCallIsSlow() throws Exception {
        Job dowse = recipe(redis());
        ask("debug", "sleep", 0.06);
        assertThat(interrupted(dowse)).contains(":debugCommand(");
    }

    @Test
    void whatRanInThisBuild() throws Exception {
        Files.writeString(folder.resolve("hello.c"), "int main(void) { return 0; }\n");
        Files.writeString(folder.resolve("Makefile"), "hello:\n");
        assertThat(recipe().succeeds().err())
                .containsSubsequence(
                        "exit 0    make", "`- cc hello.c -o hello", "/cc1 ", "|- as ", "/collect2 ", "/ld ");
    }

    @Test
    void whichSystemCallsTakeItsTime() throws Exception {
        Job dowse = recipe(redis());
        ask("-r", 1000, "ping");
        assertThat(interrupted(dowse)).containsPattern("\n +write +1000 +0 ").contains("epoll_wait");
    }

    @Test
    void howLongDoesThisFunctionTake() throws Exception {
        Job dowse = recipe(redis());
        ask("-r", 1000, "set", "key", "value");
        assertThat(interrupted(dowse)).containsPattern(":setCommand +1000 .*\n.* to .* \\d+ \\|#");
    }

    @Test
    void whereDoesTheTimeGo() throws Exception {
        Job dowse = recipe(redis());
        ask("debug", "sleep", 0.5);
        assertThat(interrupted(dowse)).containsPattern("debugCommand, sleep.*\n +< call < ");
    }

    /** The lines of the recipe's profile of a service, without their times. */
    private List<String> profileOf(Object... service) throws Exception {
        return recipe(start(service).ready(1))
                .succeeds()
                .out()
                .lines()
                .map(line -> line.replaceAll("[\\d.]+ [mun]?s +\\d+%| - ", "").strip())
                .toList();
    }

    @Test
    void whichLockIsContended() throws Exception {
        List<String> lines = profileOf(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                "com.shop.Cart");
        assertThat(lines.subList(3, 5))
                .containsExactly("com.shop.Cart.total (Cart.java)", "com.shop.Cart.reprice (Cart.java)");
        assertThat(lines)
                .anyMatch(line -> line.matches(
                        "pool-.*: com\\.shop\\.Cart\\.total Cart\\.java:[\\d,]+ monitor, .*woken by pool-1-.*"))
                .anyMatch(line -> line.matches("and \\d\\d idle threads .*"))
                .noneMatch(
                        line -> line.matches("(Finalizer|Common-Cleaner|VM Periodic|G1 Service|pool-2).*|.*getTask.*"));
    }

    @Test
    void whoMakesSoManyQueries() throws Exception {
        redis();
        assertThat(String.join("\n", profileOf("/usr/bin/python3", incident("shop.py"))))
                .containsPattern("Store\\.query shop\\.py:14, recvfrom\\(.*redis\\.sock.*, \\d{3,} times.*\n"
                        + "< Cart\\.price < Cart\\.total < checkout")
                .contains("and 1 idle thread ");
    }

    @Test
    void whatBlocksTheEventLoop() throws Exception {
        List<String> lines = profileOf("node", incident("server.js"));
        assertThat(lines.get(3)).isEqualTo("hashPassword (server.js)");
        assertThat(String.join("\n", lines))
                .containsPattern(": hashPassword server\\.js:6, running (mostly )?in pbkdf2Sync.*\n< login")
                .containsPattern("blocked\n\\w+ +1\nand \\d+ idle threads");
    }

    @Test
    void whatDoesItWriteToThatFile() throws Exception {
        Job dowse = recipe(redis());
        ask("save");
        assertThat(interrupted(dowse))
                .containsPattern("write\\(fd: \\d+<.*/redis\\.log>, .* DB saved on disk\\\\n\"")
                .doesNotContain(".rdb>");
    }

    @Test
    void whichFilesDoesItReadMost() throws Exception {
        Files.createDirectory(folder.resolve("site"));
        Files.write(folder.resolve("site/video.mp4"), new byte[3_000_000]);
        Files.write(folder.resolve("site/index.html"), new byte[30_000]);
        assertThat(recipe().succeeds().err())
                .containsPattern(" max\n.*/site/video\\.mp4\"\\) +3000000 .*\n.*/site/index\\.html\"\\) +30000 ");
    }

    @Test
    @Tag(Runner.THOROUGH)
    void whichClientGetsTheMostBytes() throws Exception {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Job redis = redis("--bind", "127.0.0.1", "--port", port);
        ask("mset", "large", "x".repeat(100_000), "small", "x");
        Job dowse = recipe(redis);
        start("redis-cli", "-p", port, "-r", 1000, "get", "small").succeeds();
        start("redis-cli", "-p", port, "-r", 10, "get", "large").succeeds();
        // The protocol adds 11 bytes to the large value, and 6 to the small one.
        String peer = " +writev?\\(peer: \"127\\.0\\.0\\.1:\\d+\"\\) +";
        assertThat(interrupted(dowse)).containsPattern(" max\n" + peer + "1000110 .*\n" + peer + "7000 +1000 +0 ");
    }

    @Test
    void whatDoesItConnectTo() throws Exception {
        redis();
        assertThat(Job.asIfQuick(recipe().succeeds().err())).containsPattern("connect\\(.*\"redis\\.sock\".* = 0");
    }

    @Test
    void whichEnvironmentVariablesDoesItRead() throws Exception {
        environment.put("TZ", "Asia/Tokyo");
        assertThat(Job.asIfQuick(recipe().succeeds().err())).contains("getenv(name: \"TZ\") = \"Asia/Tokyo\"");
    }

    @Test
    void whichModulesDoesPythonImport() throws Exception {
        assertThat(recipe().succeeds().err()).containsSubsequence("(module: \"json\")", "(module: \"json.decoder\")");
    }

    @Test
    void whoKilledIt() throws Exception {
        Job target = start("sleep", 1000);
        Job dowse = recipe(target);
        Job killer = start("sh", "-c", "kill " + target.pid()).succeeds();
        assertThat(dowse.succeeds().err())
                .containsPattern("--- SIGTERM .*si_pid: " + killer.pid() + ",")
                .contains("killed by SIGTERM");
    }
}
