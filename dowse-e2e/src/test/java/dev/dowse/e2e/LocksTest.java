package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.Recording;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.Incidents;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.LockReport;
import dev.dowse.request.Request;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In each convoy three waiters queue five times behind one holder, and then wake each other. */
class LocksTest extends Incidents {
    private static final int WAITS = 15;

    private Trace locks(String build, String scene) throws IOException {
        return watch(scene(build, scene), "locks", "--format", "json")
                .succeeds()
                .trace()
                .whole();
    }

    private static JsonNode first(Trace trace, String waiter, String holder) {
        JsonNode lock = trace.all("lock").getFirst();
        assertThat(functions(lock, "waiter_stack")).contains(waiter);
        assertThat(functions(lock, "holder_stack")).contains(holder);
        return lock;
    }

    @ParameterizedTest
    @Tag(Runner.EVERY_KERNEL)
    @CsvSource({"incidents, mutex, ledger_lock", "incidents, rwlock, table_lock"})
    void theHolderIsBlamedAndNoFellowWaiter(String build, String scene, String name) throws Exception {
        Trace trace = locks(build, scene);
        JsonNode lock = first(trace, "quick_customer", "slow_work slow_holder");
        assertThat(lock.get("count").asInt()).isEqualTo(WAITS);
        assertThat(trace.all("lock")).map(each -> each.get("name").asText()).containsExactly(name);
        assertThat(trace.all("lock_holder").stream()
                        .mapToLong(holder -> holder.get("total_ns").asLong())
                        .sum())
                .isEqualTo(lock.get("total_ns").asLong());
    }

    @Test
    void theTextLeadsWithTheLockAndItsHolder() throws Exception {
        assertThat(watch(scene("incidents", "mutex"), "locks").succeeds().out())
                .matches(
                        "(?s)ledger_lock \\(mutex\\): [^\n]* in 15 waits[^\n]*\n +\\d+% +held by \\S+ in slow_work incidents.c:.*");
    }

    @ParameterizedTest
    @Builds(usual = "locking-rust", thorough = "incidents-musl")
    void otherLibrariesMutexes(String build) throws Exception {
        assertThat(first(locks(build, "mutex"), "quick_customer", "slow_holder")
                        .get("count")
                        .asInt())
                .isEqualTo(WAITS);
    }

    @ParameterizedTest
    @Builds(
            usual = "java 25",
            thorough = {"java 17", "java 21", "java 25 -XX:+UseZGC", "java 25 -XX:+UseCompactObjectHeaders"})
    void javasMonitorsAndReentrantLocks(String build) throws Exception {
        assertThat(first(locks(build, "monitor"), "Locking.quickCustomer", "Locking.slowHolder")
                        .get("name")
                        .asText())
                .contains("Locking$Ledger");
        assertThat(first(locks(build, "lock"), "Locking.quickCustomer", "Locking.slowHolder")
                        .get("name")
                        .asText())
                .contains("ReentrantLock");
    }

    @ParameterizedTest
    @Builds(
            usual = "python debian",
            thorough = {"python 3.9", "python 3.12", "python 3.13", "python 3.14"})
    void pythonsLocksAndItsGil(String build) throws Exception {
        first(locks(build, "lock"), "quick_customer", "slow_holder");
        assertThat(first(locks(build, "gil"), "polite", "hog").get("name").asText())
                .contains("GIL");
    }

    @ParameterizedTest
    @Builds(
            usual = "locking-go-stripped",
            thorough = {"locking-go", "go 1.24", "go 1.26"})
    void gosMutexes(String build) throws Exception {
        for (String scene : List.of("mutex", "rw")) {
            assertThat(first(locks(build, scene), "main.quickCustomer", "main.slowHolder")
                            .get("count")
                            .asInt())
                    .isGreaterThanOrEqualTo(WAITS);
        }
    }

    @ParameterizedTest
    @Builds(usual = "flock", thorough = "fcntl")
    void aFileLockBetweenProcesses(String call) throws Exception {
        start(DOWSE, "locks", "-o", "locks.json", fixture("incidents"), call).succeeds();
        JsonNode lock = first(Trace.of(Job.read(folder.resolve("locks.json"))), "wants_file", "holds_file");
        assertThat(lock.get("name").asText()).endsWith("data.lock");
        assertThat(lock.get("count").asInt()).isEqualTo(3);
    }

    @Test
    void aLockThatIsNeverReleasedHasItsOwner() throws Exception {
        Job target = scene("incidents", "hoards");
        Trace trace = start(DOWSE, "locks", "--format", "json", "--time", "200ms", "-p", target.pid())
                .succeeds()
                .trace();
        first(trace, "bystander", "hoards");
        assertThat(trace.all("lock_holder"))
                .map(holder -> holder.get("evidence").asText())
                .containsExactly("still_held");
    }

    @Test
    void aRecordingGivesTheSameAnswerToTheLibrary() throws Exception {
        watch(scene("incidents", "mutex"), "record", "-o", "r", "--off-cpu", "--wakers", "--off-cpu-thresh", 0)
                .succeeds();
        LockReport report = Recording.open(folder.resolve("r"))
                .report(Request.builder().locks().build(), LockReport.class);
        assertThat(report.locks()).singleElement().satisfies(lock -> {
            assertThat(lock.name()).isEqualTo("ledger_lock");
            assertThat(lock.count()).isEqualTo(WAITS);
            assertThat(lock.holders().getFirst().evidence()).isEqualTo(LockReport.Evidence.RELEASED);
        });
    }
}
