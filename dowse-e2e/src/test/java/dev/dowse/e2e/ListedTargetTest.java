package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Servers;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Processes by their names, their descendants, and lists in which one has ended. */
class ListedTargetTest extends Servers {
    /** No other process on the machine has this name. */
    private final String name = "svc" + ThreadLocalRandom.current().nextInt(100_000_000, 1_000_000_000);

    private Job serviceAs(String file) throws IOException {
        start("cp", "-n", fixture("service"), file).succeeds();
        return start("./" + file).ready(1);
    }

    @Test
    void aNameStandsForAllItsProcessesAndNoOthers() throws Exception {
        List<Job> services = List.of(serviceAs(name), serviceAs(name), serviceAs(name + "x"));
        Job tracer = attach("-p", name, "-e", "call:" + name + ":handle");
        for (Job service : services) {
            service.type('f').type('q').succeeds();
        }
        assertThat(tracer.succeeds().trace().whole().countBy("pid", "call"))
                .isEqualTo(Map.of(services.get(0).pid(), 100L, services.get(1).pid(), 100L));
        assertThat(tracer.err())
                .contains("found " + name + ": processes ")
                .contains(
                        Integer.toString(services.get(0).pid()),
                        Integer.toString(services.get(1).pid()));
    }

    @Test
    void aNameThatIsLongerThanTheKernelKeepsIsFoundWhole() throws Exception {
        Job wanted = serviceAs(name + "-the-wanted-one");
        serviceAs(name + "-the-other-one");
        Job dump = start(DOWSE, "stacks", "-p", name + "-the-wanted-one", "--format", "json")
                .succeeds();
        assertThat(dump.trace().countBy("pid", "thread")).isEqualTo(Map.of(wanted.pid(), 1L));
        assertThat(start(DOWSE, "list", "-p", name + "-the-wanted-one", name + "-the-wanted-one:hand*")
                        .succeeds()
                        .out())
                .contains(":handle");
    }

    @Test
    void aWrongNameGetsTheNearOnes() throws Exception {
        serviceAs(name);
        Job tracer = dowse("-p", "x" + name).ended();
        assertThat(tracer.status()).isEqualTo(2);
        assertThat(tracer.err())
                .isEqualTo("dowse: no process is named 'x" + name + "'; did you mean '" + name + "'?\n");
    }

    @Test
    void aProcessOfTheListThatHasEndedIsNoted() throws Exception {
        Job gone = start("true").succeeds();
        Job service = serviceAs(name);
        Job tracer = attach("-p", gone.pid() + "," + service.pid(), "-e", "lseek");
        service.type('f').type('q').succeeds();
        assertThat(tracer.succeeds().trace().whole().all("syscall")).hasSize(100);
        assertThat(tracer.err()).contains("process " + gone.pid() + " is not running; going on without it");
    }

    @Test
    @Tag("every-kernel")
    void descendantsThatAreBornWhileTracingBeginsAreAllTaken() throws Exception {
        Job first = start(ownCopy(fixture("dynasty"))).ready(1);
        Job tracer = attach("-p", first.pid(), "-f", "--stack", "-e", "call:dynasty:work");
        Files.createFile(folder.resolve("go"));
        first.succeeds();
        Trace trace = tracer.succeeds().trace().whole();
        assertThat(trace.values("generation"))
                .map(JsonNode::asLong)
                .containsExactlyInAnyOrderElementsOf(LongStream.range(0, Files.size(folder.resolve("worked")))
                        .boxed()
                        .toList());
        assertThat(Stack.of(trace.all("call"))).map(Stack::outline).containsOnly("work main _start");
    }

    @Test
    void postgresHasItsOldBackendsWithFollowAndIsToldOfThemWithout() throws Exception {
        Job master = postgres();
        Job client = start(
                        ofPostgres("psql"),
                        "-h",
                        folder.resolve("data"),
                        "-U",
                        "postgres",
                        "-Atc",
                        "select 'ready'",
                        "-f",
                        "-")
                .ready(1);
        Job alone = attach("-p", master.pid(), "-e", "getppid");
        assertThat(alone.err())
                .containsPattern("the target has \\d+ descendants \\(postgres\\), which are left out; -f");
        Job tracer = attach("-p", master.pid(), "-f", "-e", "sendto");
        for (char key : "select 'ready';\n".toCharArray()) {
            client.type(key);
        }
        client.ready(2);
        assertThat(stopped(tracer).all("syscall"))
                .isNotEmpty()
                .noneMatch(call -> call.get("pid").asInt() == master.pid());
        assertThat(tracer.err()).doesNotContain("left out");
    }

    @Test
    void theReaderOfTheOutputIsNoDescendantToTrace() throws Exception {
        Job shell = start(
                        "bash",
                        "-c",
                        "\"$0\" trace -p $$ -f -e read,write --time 0.3s --format json -o /dev/stdout | cat",
                        DOWSE)
                .succeeds();
        assertThat(shell.trace().whole().all("syscall")).isEmpty();
    }
}
