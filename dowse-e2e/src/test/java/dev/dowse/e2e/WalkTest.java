package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stacks that the BPF programs walk, once dowse has unwound a copy of one like them. */
class WalkTest extends EndToEnd {
    private static final String PROGRAM = fixture("stacks/gcc-O2/prog");

    /** The stacks of the second scenes, which begin only when dowse has dealt with the first, then follow theirs. */
    private List<Stack> inTwoRounds(String program, List<?> options, List<?> first, List<?> second) throws IOException {
        Job target = start(program, "waiting", first, "waiting", second).ready(1);
        Job tracer = attach("-p", target.pid(), "--stack", "-e", "getppid,write", options);
        target.go().ready(2);
        tracer.until("the first round", () -> tracer.out().contains("ready\\n"));
        target.go().succeeds();
        return Stack.of(tracer.succeeds().trace().whole().all("syscall", "getppid"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"gcc-O0", "gcc-O2", "clang-O2-fp", "debug-frame", "no-tables", "no-tables-fp", "static"})
    void aWalkGivesWhatACopyDid(String variant) throws Exception {
        List<String> scenes = List.of("chain", "same_stack", "thread", "fiber", "nest", "deep", "unknowable");
        List<Stack> stacks =
                inTwoRounds(fixture("stacks/" + variant + "/prog"), List.of(), scenes, List.of(scenes, scenes));
        int round = stacks.size() / 3;
        assertThat(round).isEqualTo(11);
        assertThat(stacks.subList(round, 2 * round)).isEqualTo(stacks.subList(0, round));
        assertThat(stacks.subList(2 * round, 3 * round)).isEqualTo(stacks.subList(0, round));
    }

    /** A copy is at most a quarter of the buffer, so only a walk can give this one. */
    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void aWalkGoesBeyondWhatIsCopied() throws Exception {
        List<Stack> stacks = inTwoRounds(
                PROGRAM, List.of("--buffer-size", "64K"), List.of("dive", 1500, "dive", 2), List.of("dive", 1500));
        assertThat(stacks.getFirst().cut()).isEqualTo("the stack is larger than what is copied");
        assertThat(stacks.getLast().outline()).isEqualTo("leaf finish " + "recurse ".repeat(1501) + "dive main _start");
    }

    @Test
    void aWalkStopsAtMaxStack() throws Exception {
        List<Stack> stacks = inTwoRounds(PROGRAM, List.of("--max-stack", 6), List.of("deep"), List.of("deep", "deep"));
        assertThat(stacks).hasSize(3).containsOnly(stacks.getFirst());
        assertThat(stacks.getFirst().outline())
                .isEqualTo("leaf finish recurse recurse recurse <cut: more frames than --max-stack>");
    }

    /** The two libraries have their calls at the same addresses, in frames of different sizes. */
    @Test
    void rulesGoWithTheCodeThatTheyWereFor() throws Exception {
        List<Stack> stacks = inTwoRounds(
                PROGRAM,
                List.of(),
                List.of("plugin", fixture("stacks/libfirst.so")),
                List.of("plugin", fixture("stacks/libsecond.so")));
        assertThat(stacks)
                .map(Stack::outline)
                .containsExactly("first enter plugin main _start", "second enter plugin main _start");
    }
}
