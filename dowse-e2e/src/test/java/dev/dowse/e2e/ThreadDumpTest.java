package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.Incidents;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.ThreadDump;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** What {@code dowse stacks} finds in programs that were stuck before it came. */
class ThreadDumpTest extends Incidents {
    private Trace dump(Job target) throws IOException {
        return start(DOWSE, "stacks", "--format", "json", "-p", target.pid())
                .succeeds()
                .trace();
    }

    private static List<JsonNode> in(List<JsonNode> lines, String function) {
        return lines.stream().filter(line -> functions(line).contains(function)).toList();
    }

    private static JsonNode thread(Trace dump, String function) {
        List<JsonNode> found = in(dump.all("thread"), function);
        assertThat(found).as("the threads in %s", function).hasSize(1);
        return found.getFirst();
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void aDeadlockIsOnlyTheThreadsOfItsCycle() throws Exception {
        Job target = scene("incidents", "deadlock");
        Trace dump = dump(target);
        int transfer = tid(target, "transfer");
        int audit = tid(target, "audit");

        assertThat(dump.all("deadlock")).singleElement().satisfies(deadlock -> {
            assertThat(deadlock.get("tids")).map(JsonNode::asInt).containsExactlyInAnyOrder(transfer, audit);
            assertThat(deadlock.get("locks"))
                    .map(JsonNode::asText)
                    .containsExactlyInAnyOrder("ledger_lock", "accounts_lock");
        });
        assertThat(dump.all("thread")).hasSize(8);
        assertThat(thread(dump, "transfer").get("awaited").asText()).isEqualTo("ledger_lock");
        assertThat(thread(dump, "bystander").get("owner").asInt()).isEqualTo(audit);
        assertThat(in(dump.all("thread"), "consumer")).hasSize(3).noneMatch(thread -> thread.has("owner"));
        assertThat(thread(dump, "spinner").get("state").asText()).isIn("running", "runnable");
    }

    @Test
    void theTextLeadsWithTheDeadlockAndGroupsEqualStacks() throws Exception {
        Job target = scene("incidents", "deadlock");
        String text = start(DOWSE, "stacks", "-p", target.pid()).succeeds().out();
        assertThat(text).startsWith("deadlock: ").containsOnlyOnce("consumer at incidents.c");
        assertThat(text.lines().limit(2))
                .anyMatch(
                        line -> line.matches(".* %d \\(transfer, incidents.c:\\d+\\) waits for ledger_lock, held by %d"
                                .formatted(tid(target, "transfer"), tid(target, "audit"))));
    }

    @Test
    void aCycleMayGoThroughAJoinAndAWritersLock() throws Exception {
        Job target = scene("incidents", "joins");
        assertThat(dump(target).all("deadlock"))
                .singleElement()
                .satisfies(deadlock -> assertThat(deadlock.get("tids"))
                        .map(JsonNode::asInt)
                        .containsExactlyInAnyOrder(tid(target, "joiner"), tid(target, "reader")));
    }

    @Test
    void aHolderThatWaitsForNoThreadIsNoDeadlock() throws Exception {
        Job target = scene("incidents", "hoards");
        Trace dump = dump(target);
        assertThat(dump.all("deadlock")).isEmpty();
        assertThat(thread(dump, "bystander").get("owner").asInt()).isEqualTo(target.pid());
    }

    /** musl's plain mutex does not keep its owner. */
    @Test
    void anOwnerThatIsKeptNowhereIsNotGuessed() throws Exception {
        Trace dump = dump(scene("incidents-musl", "deadlock"));
        assertThat(dump.all("deadlock")).isEmpty();
        assertThat(dump.all("thread")).hasSize(8).noneMatch(thread -> thread.has("owner"));
    }

    @ParameterizedTest
    @Builds(
            usual = "java 25",
            thorough = {
                "java 17",
                "java 21",
                "java 17 -XX:+UseZGC",
                "java 21 -XX:+UseZGC -XX:+ZGenerational",
                "java 25 -XX:+UseZGC",
                "java 25 -XX:+UseShenandoahGC",
                "java 25 -XX:-UseCompressedOops",
                "java 25 -XX:+UseCompactObjectHeaders"
            })
    void javaDeadlocksOnMonitorsAndAReentrantLock(String build) throws Exception {
        Trace dump = dump(scene(build, "deadlock"));
        List<Integer> cycle = Stream.of("Locking.transfer", "Locking.audit", "Locking.close")
                .map(method -> thread(dump, method).get("tid").asInt())
                .toList();
        assertThat(dump.all("deadlock"))
                .singleElement()
                .satisfies(deadlock -> assertThat(deadlock.get("tids"))
                        .map(JsonNode::asInt)
                        .containsExactlyInAnyOrderElementsOf(cycle));
        assertThat(thread(dump, "Locking.close").get("awaited").asText()).contains("Locking$Ledger");
        assertThat(thread(dump, "Locking.transfer").get("owner").asInt()).isEqualTo(cycle.get(1));
    }

    @ParameterizedTest
    @Builds(
            usual = "java 25 -XX:+UseZGC -Dcollections=3",
            thorough = {
                "java 17 -XX:+UseZGC -Dcollections=1",
                "java 17 -XX:+UseZGC -Dcollections=3",
                "java 21 -XX:+UseZGC -Dcollections=1",
                "java 21 -XX:+UseZGC -XX:+ZGenerational -Dcollections=2",
                "java 25 -XX:+UseZGC -Dcollections=1",
                "java 25 -XX:+UseZGC -Dcollections=2"
            })
    void aLockAndItsWaiterAreFoundWhereTheCollectorHasMovedThem(String build) throws Exception {
        Trace dump = dump(scene(build, "moved"));
        JsonNode bystander = thread(dump, "Locking.bystander");
        assertThat(bystander.get("owner"))
                .isEqualTo(thread(dump, "Locking.heir").get("tid"));
        assertThat(bystander.get("awaited").asText()).contains("ReentrantLock");
        assertThat(bystander.get("comm").asText()).isEqualTo("a waiter with a long name");
    }

    @ParameterizedTest
    @Builds(
            usual = "python debian",
            thorough = {"python 3.9", "python 3.10", "python 3.12", "python 3.13", "python 3.14"})
    void theGilsHolderIsKnown(String build) throws Exception {
        Job target = scene(build, "stuck");
        target.until("it pauses", () -> target.threadFiles("syscall").anyMatch(call -> call.startsWith("34 ")));
        // The waiter wakes every 5 ms, and on a busy machine can then lack a CPU for the whole of a dump.
        Trace dump = dump(target);
        for (int tries = 0;
                tries < 10
                        && thread(dump, "waits_for_gil").get("state").asText().startsWith("runn");
                tries++) {
            dump = dump(target);
        }
        assertThat(thread(dump, "waits_for_gil").path("owner"))
                .isEqualTo(thread(dump, "keeps_gil").get("tid"));
    }

    @ParameterizedTest
    @Builds(
            usual = "locking-go-stripped",
            thorough = {"locking-go", "go 1.24", "go 1.26"})
    void parkedGoroutinesHaveTheirStacks(String build) throws Exception {
        List<JsonNode> goroutines = dump(scene(build, "parked")).all("goroutine");
        assertThat(in(goroutines, "main.consumer"))
                .hasSize(3)
                .allMatch(each -> each.get("wait").asText().contains("chan"));
        assertThat(in(goroutines, "main.quickCustomer")).hasSize(1);
    }

    @ParameterizedTest
    @Builds(usual = "flock", thorough = "fcntl")
    void aFileLocksOwnerIsAnotherProcess(String call) throws Exception {
        Job target = scene("incidents", call, "stay");
        Trace dump = start(DOWSE, "stacks", "--format", "json", "-p", tid(target, "child"))
                .succeeds()
                .trace();
        assertThat(thread(dump, "wants_file").get("owner").asInt()).isEqualTo(target.pid());
    }

    @Test
    void noThreadOfACrowdIsMissing() throws Exception {
        assertThat(in(dump(scene("incidents", "crowd", 2000)).all("thread"), "consumer"))
                .hasSize(2000);
    }

    @Test
    void theLibraryGivesTheDump() throws Exception {
        Job target = scene("incidents", "deadlock");
        try (Tracer tracer = Tracer.attach(Request.builder()
                .target(Target.process(target.pid()))
                .threadDump()
                .build())) {
            assertThat(tracer.report(ThreadDump.class).deadlocks())
                    .flatMap(ThreadDump.Deadlock::tids)
                    .containsExactlyInAnyOrder(tid(target, "transfer"), tid(target, "audit"));
        }
    }
}
