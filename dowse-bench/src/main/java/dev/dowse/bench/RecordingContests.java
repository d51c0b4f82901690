package dev.dowse.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a recording costs the target and the disk, and how quickly it is read. */
final class RecordingContests {
    static final String FILES = "a recording's size, and reading it as text";

    private static final int WRITES = 2_000_000;
    private static final String BY_DOWSE = "$DOWSE record -o $OUT -- $LOOP";
    private static final String BY_PERF = "perf record -q -e 'raw_syscalls:*' -o $OUT -- $LOOP";

    static final List<Contest> ALL = List.of(new Contest(
            "syscalls to a recording",
            Contest.loop("writes"),
            WRITES,
            List.of(
                    new Contender("dowse", BY_DOWSE, "$DOWSE report $OUT | grep -c ' write(.*\"hello\"'"),
                    new Contender("perf record", BY_PERF, "perf script -F trace -i $OUT 2>/dev/null | grep -c 'NR 1 ('")
                            .withGoal(0.5),
                    Contender.floor("floor", "record").withGoal(1.3))));

    private RecordingContests() {}

    static void compareFiles(Shell shell, int rounds) throws IOException, InterruptedException {
        double perfBytes = bytesOf(BY_PERF, shell);
        double bytes = bytesOf(BY_DOWSE, shell);
        List<Double> ours = new ArrayList<>();
        List<Double> theirs = new ArrayList<>();
        List<Double> ratios = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            ours.add(nanosOf("$DOWSE report $OUT", shell));
            theirs.add(nanosOf("babeltrace2 $OUT", shell));
            ratios.add(ours.getLast() / theirs.getLast());
        }
        System.out.printf("%n%s: %d writes, %d rounds%n", FILES, WRITES, rounds);
        System.out.printf("  %-14s %-24s %s%n", "", "for each write", "dowse's part of that");
        System.out.printf("  %-14s %.1f bytes%n", "dowse record", bytes);
        System.out.printf("  %-14s %-24s %.3f%n", "perf record", "%.1f bytes".formatted(perfBytes), bytes / perfBytes);
        System.out.printf(
                "  %-14s %s us%n", "dowse report", Spread.of(ours.stream().mapToDouble(nanos -> nanos / 1e3)));
        System.out.printf(
                "  %-14s %-24s %s%n",
                "babeltrace2",
                Spread.of(theirs.stream().mapToDouble(nanos -> nanos / 1e3)) + " us",
                Spread.of(ratios.stream().mapToDouble(ratio -> ratio)));
    }

    private static double bytesOf(String recorder, Shell shell) throws IOException, InterruptedException {
        shell.run("rm -rf out*; LOOP=\"$PROGRAM writes " + WRITES + " elapsed\"; " + recorder, Map.of());
        return Double.parseDouble(shell.run("du -sb $OUT | cut -f1", Map.of())) / WRITES;
    }

    /** With the reader's start-up. */
    private static double nanosOf(String reader, Shell shell) throws IOException, InterruptedException {
        long began = System.nanoTime();
        shell.run(reader + " >/dev/null", Map.of());
        return (double) (System.nanoTime() - began) / WRITES;
    }
}
