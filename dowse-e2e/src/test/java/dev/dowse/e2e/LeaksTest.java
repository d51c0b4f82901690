package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.Incidents;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.LeakReport;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each function of the fixtures whose name starts with by_ leaks twenty times, and no other does. */
class LeaksTest extends Incidents {
    private static final int ROUNDS = 20;
    private static final int PAGE = 4096;
    private static final List<String> WAYS_TO_A_DESCRIPTOR = List.of(
            "by_open",
            "by_dup",
            "by_fcntl",
            "by_eventfd",
            "by_pipe",
            "by_socket",
            "by_message",
            "by_messages",
            "by_clone",
            "by_clone3");

    /** Ends the trace while the target is still there. */
    private Trace leaks(Job target, Object... options) throws Exception {
        Job tracer = watch(target, "leaks", "--format", "json", List.of(options));
        target.ready(2);
        return tracer.signal("INT").ended().trace();
    }

    private static String culprit(JsonNode leak) {
        return Stack.of(leak).functions().stream()
                .filter(function -> function.startsWith("by_"))
                .map(function -> function.replace("()", ""))
                .findFirst()
                .orElse(functions(leak));
    }

    private static Map<String, Long> sums(Trace trace, String resource, String field) {
        return trace.all("leak").stream()
                .filter(leak -> leak.get("resource").asText().equals(resource))
                .collect(Collectors.groupingBy(
                        LeaksTest::culprit,
                        Collectors.summingLong(leak -> leak.get(field).asLong())));
    }

    private static Map.Entry<String, Long> each(String function, long size) {
        return Map.entry(function, ROUNDS * size);
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void withGlibc() throws Exception {
        findsExactlyWhatWasNotGivenBack("leaky");
    }

    @ParameterizedTest
    @ValueSource(strings = {"leaky-musl", "leaky-jemalloc"})
    void withOtherAllocators(String build) throws Exception {
        findsExactlyWhatWasNotGivenBack(build);
    }

    private void findsExactlyWhatWasNotGivenBack(String build) throws Exception {
        Job target = scene(build);
        Trace trace = leaks(target).whole();
        assertThat(culprit(trace.all("leak").getFirst())).isEqualTo("by_large_malloc");
        assertThat(sums(trace, "memory", "bytes"))
                .containsOnly(
                        each("by_malloc", 100),
                        each("by_large_malloc", 1 << 20),
                        each("by_calloc", 210),
                        each("by_realloc", 3000),
                        each("by_failed_realloc", 11),
                        each("by_aligned_alloc", 128),
                        each("by_posix_memalign", 300),
                        each("by_strdup", 13),
                        each("by_mmap", 3 * PAGE),
                        each("by_mremap", 2 * PAGE));
        assertThat(sums(trace, "descriptor", "count"))
                .containsOnlyKeys(WAYS_TO_A_DESCRIPTOR)
                .allSatisfy((_, count) -> assertThat(count).isEqualTo(ROUNDS));
        Map<String, String> names = trace.all("leak").stream()
                .filter(leak -> leak.has("names"))
                .collect(Collectors.toMap(
                        LeaksTest::culprit, leak -> leak.at("/names/0").asText()));
        assertThat(names.get("by_open")).isEqualTo("/etc/passwd");
        assertThat(names.get("by_socket"))
                .endsWith("127.0.0.1:"
                        + new Run(trace, target.out(), "").printed("port").getFirst());
        assertThat(Stack.of(trace.all("leak")))
                .allMatch(stack -> stack.functions().contains("main"));
    }

    @ParameterizedTest
    @Builds(usual = "leaky-new-g++", thorough = "leaky-new-jemalloc")
    void newCountsOnceAndOutlivesItsProcess(String build) throws Exception {
        Trace trace = watch(scene(build), "leaks", "--format", "json")
                .succeeds()
                .trace()
                .whole();
        assertThat(sums(trace, "memory", "bytes")).containsOnly(each("by_new", 192), each("by_new_array", 500));
    }

    /** It expects 500 samples, so that a quarter is more than five standard deviations. */
    @Test
    void samplesEstimateTheWhole() throws Exception {
        int blocks = 50_000;
        Trace trace = leaks(scene("leaky", blocks), "--sample", 10_000).whole();
        assertThat(trace.all("leak")).singleElement().satisfies(leak -> {
            assertThat(culprit(leak)).isEqualTo("by_malloc");
            assertThat(leak.get("estimated").asBoolean()).isTrue();
            assertThat(leak.get("bytes").asLong()).isCloseTo(100L * blocks, Percentage.withPercentage(25));
            assertThat(leak.get("count").asLong()).isCloseTo(blocks, Percentage.withPercentage(25));
        });
    }

    @Test
    void noBlockIsMissedAsMallocChangesToTheTrampoline() throws Exception {
        long blocks = 5000;
        Job target = scene("leaky", blocks, "again");
        Job tracer = watch(target, "leaks", "--format", "json");
        int rounds = 1;
        for (int after = 0; after < 10 && rounds < 150; after += tracer.hasReturnProbe() ? 1 : 0) {
            target.ready(++rounds).go();
        }
        target.ready(rounds + 1);
        assertThat(tracer.hasReturnProbe()).isTrue();
        assertThat(sums(tracer.signal("INT").ended().trace().whole(), "memory", "bytes"))
                .containsOnly(
                        Map.entry("by_malloc", rounds * blocks * 100),
                        Map.entry("by_first_realloc", rounds * blocks * 70));
    }

    /** The ioctl gives a descriptor of a namespace. The rest are opened until well after the trace has ended. */
    @Test
    void onlyADescriptorThatNoSyscallGaveLacksItsStack() throws Exception {
        Job target = start("/usr/bin/python3", "-c", """
                        import fcntl, os, resource, time
                        resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
                        namespace = os.open("/proc/self/ns/uts", os.O_RDONLY)
                        input("ready\\n")
                        fcntl.ioctl(namespace, 0xb701)
                        print("ready", flush=True)
                        while True:
                            os.dup(0)
                            time.sleep(0.01)
                        """).ready(1);
        assertThat(leaks(target).whole().all("leak"))
                .filteredOn(leak -> functions(leak).isEmpty())
                .singleElement()
                .satisfies(leak -> {
                    assertThat(leak.get("count").asInt()).isOne();
                    assertThat(leak.at("/names/0").asText()).startsWith("user:[");
                });
    }

    /** The filter allows every syscall. Only the second is installed with a listener, and so gives a descriptor. */
    @Test
    void aSyscallMayGiveADescriptorOnlyWithAFlag() throws Exception {
        Job target = start("/usr/bin/python3", "-c", """
                        import ctypes, struct
                        allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
                        def install(flags):
                            ctypes.CDLL(None).syscall(317, 1, flags, struct.pack("HP", 1, ctypes.addressof(allow)))
                        def by_listener():
                            install(8 | 2)
                        input("ready\\n")
                        install(2)
                        by_listener()
                        input("ready\\n")
                        """).ready(1);
        assertThat(sums(leaks(target).whole(), "descriptor", "count")).containsOnly(Map.entry("by_listener", 1L));
    }

    @Test
    void intervalsShowWhatIsHeldSoFar() throws Exception {
        Job tracer = watch(scene("leaky", 1000), "leaks", "--format", "json", "--interval", "200ms");
        tracer.until("an interval has all", () -> tracer.out().contains("\"count\":1000,"));
        Trace trace = tracer.signal("INT").ended().trace();
        assertThat(trace.all("leak_interval")).map(LeaksTest::culprit).containsOnly("by_malloc");
        assertThat(trace.all("leak_interval"))
                .anyMatch(leak -> leak.get("growth").asLong() > 0);
        assertThat(sums(trace, "memory", "count")).containsOnly(Map.entry("by_malloc", 1000L));
    }

    @Test
    void aFullBufferCostsStacksAndNoCount() throws Exception {
        Job target = scene("leaky");
        Job tracer = start(DOWSE, "leaks", "--format", "json", "--buffer-size", "64K", "-p", target.pid())
                .tracing();
        tracer.signal("STOP").until("stopped", () -> tracer.proc("status").contains("State:\tT"));
        target.go().ready(2);
        Trace trace = tracer.signal("CONT").signal("INT").ended().trace();
        assertThat(trace.lost()).isPositive();
        assertThat(trace.all("leak")).noneMatch(leak -> functions(leak).contains("innocent"));
        assertThat(sums(trace, "descriptor", "count").values().stream()
                        .mapToLong(count -> count)
                        .sum())
                .isEqualTo((long) ROUNDS * WAYS_TO_A_DESCRIPTOR.size());
    }

    /** The second round's 700,000 syscalls would fill the buffer many times, if they were sent. */
    @Test
    void mappingsAndDescriptorsArePairedWithoutTheTracer() throws Exception {
        Job target = scene("paired");
        Job tracer = watch(target, "leaks", "--format", "json");
        target.ready(2);
        tracer.signal("STOP").until("stopped", () -> tracer.proc("status").contains("State:\tT"));
        target.go().ready(3);
        Trace trace = tracer.signal("CONT").signal("INT").ended().trace().whole();
        Run run = new Run(trace, target.out(), "");
        assertThat(sums(trace, "descriptor", "count")).isEmpty();
        assertThat(sums(trace, "memory", "bytes"))
                .containsEntry(
                        "by_random_ranges", Long.parseLong(run.printed("random").getLast()))
                .containsEntry(
                        "by_shared_trimming",
                        Long.parseLong(run.printed("shared").getLast()))
                .noneSatisfy((function, _) -> assertThat(function).contains("innocent"));
    }

    @Test
    void afterALossNothingThatMayHaveBeenGivenBackIsALeak() throws Exception {
        Trace trace = leaks(scene("paired", "vast"));
        assertThat(trace.lost()).isPositive();
        assertThat(trace.all("leak")).isEmpty();
    }

    /** The shell holds a descriptor as it calls exec, and the loader maps the new program. */
    @Test
    void whatWasHeldBeforeAnExecIsNoLeak() throws Exception {
        Job target = start(
                        "/bin/sh",
                        "-c",
                        "echo ready; read line; exec 7</etc/passwd; exec /bin/sh -c 'exec 8</etc/group; echo ready; read line'")
                .ready(1);
        assertThat(leaks(target).whole().all("leak"))
                .filteredOn(leak -> leak.has("names"))
                .map(leak -> leak.at("/names/0").asText())
                .containsExactly("/etc/group");
    }

    @Test
    void theLibraryGivesTheReport() throws Exception {
        Job target = scene("leaky-new-g++");
        try (Tracer tracer = Tracer.attach(
                Request.builder().target(Target.process(target.pid())).leaks().build())) {
            target.go();
            assertThat(tracer.report(LeakReport.class).leaks())
                    .map(LeakReport.Leak::bytes)
                    .containsExactly(ROUNDS * 500L, ROUNDS * 192L);
        }
    }
}
