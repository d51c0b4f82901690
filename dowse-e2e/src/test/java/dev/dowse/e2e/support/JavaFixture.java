package dev.dowse.e2e.support;

import static java.lang.foreign.ValueLayout.ADDRESS;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/** Calls mkdir from compiled methods. It prints "ready" and reads a line before that, and again after.
 * With arguments, it executes them in place of the second wait. */
public final class JavaFixture {
    private JavaFixture() {}

    private static boolean inner(String name) {
        return !name.isEmpty() && new File(name).mkdir();
    }

    private static boolean outer(String name) {
        return !inner(name);
    }

    private static void waitForTest() throws IOException {
        System.out.println("ready");
        if (System.in.read() < 0) {
            System.exit(9);
        }
    }

    @SuppressWarnings("restricted")
    private static void execute(String[] command) throws Throwable {
        Arena arena = Arena.global();
        MemorySegment words = arena.allocate(ADDRESS, command.length + 1L);
        for (int i = 0; i < command.length; i++) {
            words.setAtIndex(ADDRESS, i, arena.allocateFrom(command[i]));
        }
        Linker linker = Linker.nativeLinker();
        linker.downcallHandle(linker.defaultLookup().findOrThrow("execvp"), FunctionDescriptor.ofVoid(ADDRESS, ADDRESS))
                .invokeExact(words.getAtIndex(ADDRESS, 0), words);
    }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 20_000; i++) {
            outer("");
        }
        waitForTest();
        outer("made");
        if (args.length > 0) {
            execute(args);
        }
        waitForTest();
    }
}
