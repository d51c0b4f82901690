package dev.dowse.jfr;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.Wait;
import java.time.Instant;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/** Commits a JFR event for each of a trace's events. One thread uses it. */
final class Translator implements Consumer<Event> {
    /** What JFR shows as N/A. */
    private static final long MISSING = Long.MIN_VALUE;

    private final JavaThreads threads;
    private final LongFunction<Instant> clock;

    Translator(JavaThreads threads, LongFunction<Instant> clock) {
        this.threads = threads;
        this.clock = clock;
    }

    @Override
    public void accept(Event event) {
        switch (event) {
            case Event.Syscall call -> syscall(call);
            case Event.OffCpu wait -> offCpu(wait);
            case Event.Lost loss -> lost(loss);
            case Event.Notice(String message) -> System.getLogger("dev.dowse").log(System.Logger.Level.DEBUG, message);
            case Event.InThread _, Event.Summary _, Event.Profile _, Event.Report _ -> {}
        }
    }

    private void syscall(Event.Syscall call) {
        JfrEvents.Syscall event = new JfrEvents.Syscall();
        if (event.isEnabled()) {
            event.name = call.name();
            event.arguments = call.args().toString();
            event.result = call.outcome().toString();
            commit(event, call.origin(), call.outcome().durationNanos().orElse(MISSING));
        }
    }

    private void offCpu(Event.OffCpu wait) {
        JfrEvents.Wait event = new JfrEvents.Wait();
        if (event.isEnabled()) {
            event.state = wait.cause().state().label();
            event.cause = wait.cause().label().orElse(null);
            event.runnable = wait.runnableNanos();
            event.waker = wait.cause().waker().map(Wait.Waker::label).orElse(null);
            event.nativeStack = wait.origin().stack().map(Stack::toString).orElse(null);
            commit(event, wait.origin(), wait.durationNanos());
        }
    }

    private void commit(JfrEvents.OfThread event, Origin origin, long nanos) {
        event.thread = threads.withId(origin.tid()).orElse(null);
        event.osThreadId = origin.tid();
        event.osName = origin.comm();
        event.began = clock.apply(origin.timeNanos()).toEpochMilli();
        event.took = nanos;
        event.commit();
    }

    private static void lost(Event.Lost loss) {
        JfrEvents.Lost event = new JfrEvents.Lost();
        event.reason = loss.reason();
        event.count = loss.count().orElse(MISSING);
        event.commit();
    }
}
