package dev.dowse.event;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Where one thread's time went, while it had one name. The longest row comes first.
 *
 * @param tid 0 where many threads that have ended are added up, as is then {@code pid}
 * @param comm {@code ...} for all that come after a thread's first 64
 * @param title the last {@linkplain Origin#processTitle title} that its process was seen to have
 * @param workload the last {@linkplain Origin#workload workload} that it was seen in
 * @param threads how many it stands for
 */
public record ThreadProfile(
        int pid,
        int tid,
        String comm,
        Optional<String> title,
        Optional<Workload> workload,
        int threads,
        List<Row> rows) {

    public ThreadProfile {
        rows = List.copyOf(rows);
    }

    /**
     * Time that was spent in one way, at one place. A wait that blocked has two rows: one until it was woken, and one
     * of {@link Activity#RUNNABLE} until it ran.
     *
     * @param stack with {@linkplain Frame#generalised generalised} frames
     * @param cause {@link Wait#NONE} for running time
     * @param inside the open call, as in {@link Origin#inside}
     * @param count the number of samples or waits
     */
    public record Row(Activity activity, Stack stack, Wait cause, Optional<String> inside, long count, long nanos) {}

    public ThreadProfile withRows(List<Row> others) {
        return new ThreadProfile(pid, tid, comm, title, workload, threads, others);
    }

    /** This thread with only some of its rows. */
    public ThreadProfile where(Predicate<Row> isKept) {
        return withRows(rows.stream().filter(isKept).toList());
    }

    public long nanos(Activity activity) {
        return rows.stream()
                .filter(row -> row.activity() == activity)
                .mapToLong(Row::nanos)
                .sum();
    }

    public long nanos() {
        return rows.stream().mapToLong(Row::nanos).sum();
    }
}
