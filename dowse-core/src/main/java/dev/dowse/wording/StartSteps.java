package dev.dowse.wording;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Tells the command what the start of a trace is busy with, so that it can show that when the start takes long. */
public final class StartSteps {
    private static final ScopedValue<Consumer<Optional<Supplier<String>>>> WATCHER = ScopedValue.newInstance();

    private StartSteps() {}

    /** Runs a start on this thread. The watcher gets each step, and nothing once the trace is live. */
    public static <T> T watch(Supplier<T> start, Consumer<Optional<Supplier<String>>> watcher) {
        return ScopedValue.where(WATCHER, watcher).call(start::get);
    }

    /** Begins a step. Its words may be asked for on another thread, and again as it goes on. */
    public static void begin(Supplier<String> words) {
        tell(Optional.of(words));
    }

    public static void end() {
        tell(Optional.empty());
    }

    private static void tell(Optional<Supplier<String>> step) {
        if (WATCHER.isBound()) {
            WATCHER.get().accept(step);
        }
    }
}
