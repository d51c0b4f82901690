package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Jvm;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Said;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** Java's frames in a JVM with no flags for them, beside what it says of them itself. */
class JvmStackTest extends EndToEnd {
    private static final List<String> MKDIR = List.of("--stack", "-e", "mkdir");

    private List<Said> play(String build, String... scenes) throws Exception {
        Run run = attached(start(Jvm.command(build), "Says", "await", List.of(scenes)), MKDIR);
        return Said.of(run.output(), run.trace());
    }

    @ParameterizedTest
    @Builds(
            usual = "25",
            thorough = {
                "17",
                "21",
                "17 -XX:+UseZGC",
                "21 -XX:+UseZGC -XX:+ZGenerational",
                "21 -XX:+UseParallelGC",
                "25 -XX:+UseZGC",
                "25 -XX:+UseShenandoahGC",
                "25 -XX:+UseSerialGC -XX:+UseCompactObjectHeaders",
                "25 -XX:-TieredCompilation -Xshare:off",
                "25 -XX:+PreserveFramePointer"
            })
    void eachStackIsAsTheJvmSays(String build) throws Exception {
        List<Said> all = play(build, "tiers", "libraries", "deep", "deoptimised", "unloaded", "jni");
        all.forEach(Said::isRight);
        assertThat(all.stream().flatMap(said -> said.taken().frames().stream()))
                .noneMatch(frame -> frame.path("object").asText().endsWith("libjvm.so"))
                .anyMatch(frame -> frame.get("function").asText().equals("Says.middle")
                        && frame.get("inlined").asBoolean());
        assertThat(all.getLast().taken().outline())
                .matches(".*Says.say (Java_Says_callBack Says.callBack \\S+ ){2}.*JavaMain.*");
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void compiledFramesAndJni() throws Exception {
        play("25", "deoptimised", "jni").forEach(Said::isRight);
    }

    @ParameterizedTest
    @Builds(usual = "25", thorough = "21")
    void aVirtualThreadsFramesInTheHeapAreAGap(String build) throws Exception {
        List<Said> all = play(build, "virtual");
        for (Said said : all) {
            assertThat(said.taken().cut()).isEmpty();
            assertThat(said.taken().outline()).contains("Continuation.run", "ForkJoinWorkerThread.run");
        }
        Said mounted = all.getFirst();
        assertThat(mounted.found()).startsWith(mounted.frames().subList(0, 203).toArray(String[]::new));
        assertThat(mounted.taken().isWhole()).isTrue();
        Said resumed = all.getLast();
        assertThat(resumed.found().getFirst()).isEqualTo(resumed.frames().getFirst());
        assertThat(resumed.taken().outline()).matches(".* Says\\S+ <gap: [^>]*in the heap> \\S*Continuation.*");
    }

    @ParameterizedTest
    @Builds(usual = "25", thorough = "21 --enable-preview --source 21")
    void upcallsHaveTheirNativeCallers(String build) throws Exception {
        Job job = dowse(
                "-o",
                "trace.json",
                MKDIR,
                "--",
                Jvm.command(build),
                fixture("jvm/Upcalls.java"),
                fixture("libcaller.so"));
        List<Said> all = Said.of(job.succeeds().out(), Trace.of(Job.read(folder.resolve("trace.json"))));
        assertThat(all)
                .hasSize(3)
                .allMatch(said -> said.taken().isWhole())
                .map(said -> said.taken().outline())
                .allMatch(outline -> outline.matches(".*Upcalls.calledBack .*call_back .*Upcalls.main .*JavaMain.*"));
    }

    @ParameterizedTest
    @Tag(Runner.EVERY_KERNEL)
    @Builds(
            usual = "25",
            thorough = {"17", "21"})
    void aThreadThatWasAlreadyBlockedShowsItsMonitor(String build) throws Exception {
        Job jvm = start(Jvm.command(build), "Says", "stuck").ready(1);
        Profile profile = Profile.of(
                profile("-p", jvm.pid(), "--time", "200ms").succeeds().out());
        assertThat(Stack.of(profile.blocked().rows()))
                .allMatch(Stack::isWhole)
                .map(Stack::outline)
                .anyMatch(outline -> outline.matches("\\[monitor] Says.total .*java.lang.Thread.run.*"))
                .anyMatch(outline -> outline.contains("Says.await Says.stuck"));
        assertThat(profile.under("Says.total").top().get("comm").asText()).isEqualTo("checkout-worker-for-carts-1");

        String dump = start(Jvm.command(build).getFirst().replaceFirst("java$", "jcmd"), jvm.pid(), "Thread.print")
                .succeeds()
                .out();
        for (String thread : List.of("main", "checkout-worker-for-carts-1", "Finalizer")) {
            List<String> dumped = dump.lines()
                    .dropWhile(line -> !line.startsWith("\"" + thread + "\""))
                    .takeWhile(line -> !line.isEmpty())
                    .filter(line -> line.startsWith("\tat ") && !line.contains("/0x") && !line.contains("$Holder"))
                    .map(line -> line.replaceFirst("\tat (\\S+)\\(.*?(:\\d+)?\\)", "$1$2"))
                    .toList();
            assertThat(Stack.of(profile.blocked().rows()))
                    .map(stack -> stack.frames().stream()
                            .filter(frame -> frame.has("runtime"))
                            .map(frame ->
                                    frame.get("function").asText() + (frame.has("line") ? ":" + frame.get("line") : ""))
                            .toList())
                    .contains(dumped.isEmpty() ? List.of(thread + " is not in jcmd's dump") : dumped);
        }
    }

    @ParameterizedTest
    @Builds(
            usual = "25",
            thorough = {"17", "21", "25 -Xint", "17 -Xint", "25 -XX:TieredStopAtLevel=3", "25 -XX:+UseZGC"})
    void samplesHaveOnlyCallsThatTheProgramMakes(String build) throws Exception {
        Job jvm = start(Jvm.command(build), "Says", "await", "spin", "await").ready(1);
        Job tracer = profile("-p", jvm.pid(), "--on-cpu", "--frequency", 2000).tracing();
        jvm.go().ready(2);
        Profile samples = Profile.of(tracer.signal("INT").ended().out())
                .where(row -> row.get("count").asInt() > 0);
        Profile whole = samples.where(row -> Stack.of(row).isWhole());
        assertThat(whole.count()).isGreaterThan(samples.count() * 97 / 100).isGreaterThan(100);
        assertThat(Stack.of(whole.where(row -> !Stack.of(row).runtimeFunctions().isEmpty())
                        .rows()))
                .map(stack -> String.join(" ", stack.runtimeFunctions()).replaceAll("(java|jdk|sun)\\.\\S+ ?", ""))
                .allMatch(calls -> calls.matches("((((Says.leaf )?Says.branch )?Says.spin |Says.await )?Says.main)?"))
                .anyMatch(calls -> calls.contains("leaf"));
    }

    @Test
    void inAContainerWithItsOwnPidsAndPaths() throws Exception {
        Job job =
                dowse("-f", "-o", "trace.json", MKDIR, "--", contained(Jvm.command("25")), "Says", "libraries", "jni");
        Said.of(job.succeeds().out(), Trace.of(Job.read(folder.resolve("trace.json"))))
                .forEach(Said::isRight);
    }

    @Test
    void aJvmThatOnlyStartsAndEndsHasItsFrames() throws Exception {
        Trace trace = trace(MKDIR, "--", Jvm.command("25"), "Says", "once");
        assertThat(Stack.of(trace.all("syscall")).getLast().runtimeFunctions())
                .endsWith("java.io.File.mkdir", "Says.main");
        assertThat(Stack.of(trace.all("syscall")).getLast().frames())
                .filteredOn(frame -> frame.has("runtime"))
                .allMatch(frame -> frame.has("file"));
    }

    @ParameterizedTest
    @Builds(
            usual = {"25", "25 -XX:+UseZGC"},
            thorough = {
                "17",
                "21",
                "17 -XX:+UseZGC",
                "21 -XX:+UseZGC -XX:+ZGenerational",
                "25 -XX:+UseShenandoahGC",
                "25 -XX:+UseCompactObjectHeaders",
                "25 -XX:+UseCompactObjectHeaders -XX:+UseZGC",
                "21 -Xmx40g",
                "21 -Xmx31g",
                "17 -XX:-UseCompressedClassPointers"
            })
    void threadsHaveTheirWholeNames(String build) throws Exception {
        assertThat(attached(start(Jvm.command(build), "Says", "await", "renamed"), MKDIR)
                        .trace()
                        .all("syscall"))
                .map(event -> event.get("comm").asText().replace("request-handler-1 GET ", ""))
                // The last name is not in Latin-1, so it is the kernel's, and not the one before.
                .containsExactly("/cart", "/orders/4711", "/cart", "request-handler");
    }

    @Test
    void aVirtualThreadHasItsCarriersName() throws Exception {
        assertThat(attached(start(Jvm.command("25"), "Says", "await", "virtual"), MKDIR)
                        .trace()
                        .all("syscall"))
                .hasSize(2)
                .allMatch(event -> event.get("comm").asText().matches("ForkJoinPool-1-worker-\\d+"));
    }

    @ParameterizedTest
    @Builds(
            usual = {"25", "25 -XX:+UseZGC"},
            thorough = {"17", "17 -XX:+UseZGC", "21 -XX:+UseZGC", "21 -XX:+UseZGC -XX:+ZGenerational"})
    void eachOfManyShortLivedThreadsHasItsOwnName(String build) throws Exception {
        assertThat(attached(start(Jvm.command(build), "Says", "await", "shortLived"), MKDIR)
                        .trace()
                        .all("syscall"))
                .hasSize(300)
                .map(event -> event.get("comm").asText() + " "
                        + event.at("/args/pathname").asText())
                .allMatch(pair -> pair.matches("request-handler-(\\d+) /nonexistent/\\1"));
    }

    @Test
    void nativeKeepsTheVm() throws Exception {
        Run run = attached(start(Jvm.command("25"), "Says", "await", "jni"), List.of("--native", "-e", "mkdir"));
        assertThat(Stack.of(run.trace().all("syscall")).getLast().outline())
                .matches(".*Says.say Says\\$\\$Lambda.run JavaCalls::call_helper .*Java_Says_callBack.*");
    }

    @Test
    void aLoopOfWritesLosesNone() throws Exception {
        Trace trace = trace("-s", "--stack", "-e", "write", "--", Jvm.command("25"), "Says", "writes");
        assertThat(trace.whole().all("summary").stream()
                        .filter(row -> Stack.of(row).isWhole()
                                && Stack.of(row).functions().contains("Says.writes"))
                        .mapToLong(row -> row.get("count").asLong())
                        .sum())
                .isEqualTo(30_000);
    }

    @Test
    @Tag(Runner.THOROUGH)
    void anUnknownVersionHasItsNativeStackAndOneLine() throws Exception {
        Job job = dowse(
                "--format", "json", "--stack", "-e", "openat", "--", Jvm.command("11"), fixture("jvm/Upcalls.java"));
        assertThat(Stack.of(job.ended().trace().all("syscall")))
                .allMatch(stack -> stack.runtimeFunctions().isEmpty())
                .anyMatch(stack -> stack.cut().contains("-XX:+PreserveFramePointer"));
        assertThat(job.err().lines().filter(line -> line.contains("HotSpot 11")))
                .hasSize(1);
    }
}
