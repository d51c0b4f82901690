package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Error numbers, with those that the kernel uses to restart a call. */
public final class Errors {
    private static final SpanView.Failure[] FAILURES = new SpanView.Failure[Abi.MAX_ERRNO + 1];
    private static final Map<String, Integer> NUMBERS = new HashMap<>();

    static {
        TableFiles.byFirstWord("errors.txt").forEach((name, row) -> {
            int space = row.indexOf(' ');
            int number = Integer.parseInt(row, 0, space, 10);
            NUMBERS.put(name, number);
            if (FAILURES[number] == null) {
                FAILURES[number] = new SpanView.Failure(new Label(name), new Label(row.substring(space + 1)));
            }
        });
    }

    private Errors() {}

    public static SpanView.Failure of(int number) {
        SpanView.Failure known = FAILURES[number];
        return known != null ? known : new SpanView.Failure(new Label("E" + number), new Label("Unknown error"));
    }

    /** The error that a syscall's result stands for; empty if the syscall has not failed. */
    public static Optional<SpanView.Failure> ofResult(long result) {
        return result < 0 && result >= -Abi.MAX_ERRNO ? Optional.of(of((int) -result)) : Optional.empty();
    }

    public static int numberOf(SpanView.Failure failure) {
        Integer known = NUMBERS.get(failure.name().text());
        return known != null ? known : Integer.parseInt(failure.name().text().substring(1));
    }

    public static Map<String, Integer> numbers() {
        return Collections.unmodifiableMap(NUMBERS);
    }
}
