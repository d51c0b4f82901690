package dev.dowse.output.html;

import dev.dowse.event.Stack;
import dev.dowse.event.stream.DistinctStacks;
import dev.dowse.event.stream.FlamePaths;
import dev.dowse.output.SpanEnds;
import dev.dowse.output.StackLine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Numbers the names, threads and stacks that records refer to, and writes each at its first use. Each has a limit. */
final class Dictionary {
    static final int NONE = -1;

    private static final int MOST_NAME_CHARACTERS = 1 << 24;
    private static final int COST_OF_A_NAME = 64;
    private static final int MOST_THREADS = 40_000;
    private static final int MOST_STACKS = 1 << 16;

    /** Identifies a thread. The name is empty where it may change. */
    private record ThreadId(int pid, int tid, String fixedName) {}

    private static final ThreadId OTHER_THREADS = new ThreadId(0, 0, "other threads");

    /** A thread, with the name that the page has for it. */
    static final class Owner {
        final int number;
        final SpanEnds ends = new SpanEnds();
        private @Nullable String comm;

        private Owner(int number) {
            this.number = number;
        }
    }

    private final PageWriter page;
    private final Map<String, Integer> names = new HashMap<>();
    private final Map<ThreadId, Owner> threads = new HashMap<>();
    private final DistinctStacks stacks = new DistinctStacks(MOST_STACKS);
    private final BitSet writtenStacks = new BitSet();
    private int nameCharacters;

    Dictionary(PageWriter page) {
        this.page = page;
    }

    int name(String text) throws IOException {
        String name = nameCharacters < MOST_NAME_CHARACTERS || names.containsKey(text) ? text : "[too many names]";
        Integer number = names.get(name);
        if (number == null) {
            number = names.size();
            names.put(name, number);
            nameCharacters += name.length() + COST_OF_A_NAME;
            page.record("name", name);
        }
        return number;
    }

    List<Integer> names(List<String> texts) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        for (String text : texts) {
            numbers.add(name(text));
        }
        return numbers;
    }

    /** Numbers a thread for the timeline, where a thread keeps its track and has the name that it had last. */
    Owner thread(int pid, int tid, String comm) throws IOException {
        return owner(new ThreadId(pid, tid, ""), comm);
    }

    /** Numbers a thread for the flame graph, where a thread is another once it has another name, as after exec. */
    int threadNamed(int pid, int tid, String comm) throws IOException {
        return owner(new ThreadId(pid, tid, comm), comm).number;
    }

    private Owner owner(ThreadId wanted, String comm) throws IOException {
        boolean fits = threads.size() < MOST_THREADS || threads.containsKey(wanted);
        ThreadId id = fits ? wanted : OTHER_THREADS;
        String name = fits ? comm : OTHER_THREADS.fixedName();
        Owner owner = threads.computeIfAbsent(id, _ -> new Owner(threads.size()));
        if (!name.equals(owner.comm)) {
            owner.comm = name;
            page.record("thread", owner.number, id.pid(), id.tid(), name);
        }
        return owner;
    }

    int stack(@Nullable Stack stack) {
        return stack == null ? NONE : stacks.numberOf(stack);
    }

    List<String> flamePath(int stack) {
        return stack == NONE ? List.of() : FlamePaths.of(stacks.get(stack));
    }

    /** Makes sure that the page can list this stack. */
    int listed(int stack) throws IOException {
        if (stack != NONE && !writtenStacks.get(stack)) {
            writtenStacks.set(stack);
            List<List<Integer>> lines = new ArrayList<>();
            for (StackLine line : StackLine.of(stacks.get(stack))) {
                lines.add(List.of(name(line.function()), name(line.place())));
            }
            page.record("stack", stack, lines);
        }
        return stack;
    }
}
