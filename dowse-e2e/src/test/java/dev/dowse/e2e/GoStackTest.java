package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stacks go on to the goroutine where Go has switched to its thread's own stack. */
class GoStackTest extends EndToEnd {
    private List<String> folded(String program, Object... arguments) throws Exception {
        start(DOWSE, List.of(arguments), "-o", "stacks.folded", fixture(program))
                .succeeds();
        return Job.read(folder.resolve("stacks.folded")).lines().toList();
    }

    private static long weight(List<String> stacks, String pattern) {
        return stacks.stream()
                .filter(line -> line.matches(pattern))
                .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    @ParameterizedTest
    @ValueSource(strings = {"switches", "switches-stripped"})
    void throughCgoAndTheSystemStack(String program) throws Exception {
        assertThat(folded(program, "trace", "-e", "getppid,mmap"))
                .anyMatch(
                        line -> line.matches(
                                ".*;main.main;main.foreign;main._Cfunc_parent_in_c;runtime.cgocall;runtime.asmcgocall;\\w+;parent_in_c;\\w*getppid.*"))
                .anyMatch(line -> line.matches(
                        ".*;main.main;main.allocate;.*;runtime.\\(\\*mheap\\).alloc;runtime.systemstack;.*mmap.*"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"switches", "switches-stripped", "clock"})
    void throughTheVdso(String program) throws Exception {
        List<String> stacks = folded(program, "profile", "--on-cpu");
        long inClock = weight(stacks, ".*;time.now[; ].*");
        // A signal's handler that interrupts the vDSO is on a third stack, and is cut.
        assertThat(weight(stacks, ".*;main.main(.func1)?;main.clock;time.Now;time.now[; ].*"))
                .isGreaterThan(inClock * 9 / 10);
    }

    @Test
    void throughCallsBackFromC() throws Exception {
        assertThat(folded("callbacks", "trace", "-e", "getppid"))
                .map(line -> Arrays.stream(line.split(";", -1))
                        .filter(frame -> frame.matches("<cut.*|runtime.main|main.main|main.inGo|in_c"))
                        .collect(Collectors.joining(" ")))
                .containsExactlyInAnyOrder(
                        "runtime.main main.main in_c main.inGo",
                        "runtime.main main.main in_c main.inGo in_c main.inGo",
                        "runtime.main main.main in_c main.inGo in_c main.inGo in_c");
    }

    @Test
    void inALibraryThatPythonCalls() throws Exception {
        String script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).inGo(1)";
        JsonNode inGo = trace("--stack", "-e", "getppid", "/usr/bin/python3", "-c", script, fixture("libcallbacks.so"))
                .all("syscall")
                .getFirst();
        assertThat(inGo.path("goroutine").asLong()).isPositive();
        assertThat(Stack.of(inGo).isWhole()).isTrue();
        assertThat(Stack.of(inGo).outline()).matches(".*main.inGo .*crosscall2 inGo .*ffi_call .*<module> .*");
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void ofAThreadThatIsAlreadyWaitingInC() throws Exception {
        Job target = start(fixture("parking"), "stuck").ready(1);
        Profile profile = Profile.of(
                profile("-p", target.pid(), "--time", "0.2s").succeeds().out());
        assertThat(profile.where("/syscall", "pause").under("main.stay").count())
                .isPositive();
    }
}
