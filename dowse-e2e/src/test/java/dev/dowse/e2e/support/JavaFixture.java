package dev.dowse.e2e.support;

import java.io.File;
import java.io.IOException;

/** Calls mkdir from compiled methods. It prints "ready" and reads a line before that, and again after. */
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

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < 20_000; i++) {
            outer("");
        }
        waitForTest();
        outer("made");
        waitForTest();
    }
}
