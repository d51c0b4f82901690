package dev.dowse.stage.profile;

import dev.dowse.event.Event;
import dev.dowse.event.Frame;
import dev.dowse.event.Origin;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.DistinctStacks;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives a profile only the time in which an event loop stays away from its poll for long, and makes an event of each such
 * stall. A loop is a thread that polls an epoll descriptor that no other does. It can run another loop within a callback,
 * whose descriptor is newer, so a thread's loop is that of its lowest descriptor.
 */
public final class Stalls extends Stage {
    /** A poll is seen as it ends, after its own waits and samples, which are never more than this. */
    private static final int HELD_BACK = 64;

    /** The functions that tell a loop that has not polled since tracing began from any other busy thread. */
    private static final Predicate<String> RUNS_LOOP = Pattern.compile(
                    "uv_run|aeMain|ngx_process_events_and_timers|event_base_loop|ev_run|(BaseEventLoop\\.)?_run_once"
                            + "|io\\.netty\\..*EventLoop\\.run")
            .asMatchPredicate();

    private record Poller(int pid, long descriptor) {}

    private static final class Loop {
        final Deque<Event.Time> recent = new ArrayDeque<>();
        long descriptor = Long.MAX_VALUE;
        int polls;
        boolean isShared;
        boolean isPolling;

        /** When the last poll ended; before the first, when the thread was first seen. */
        long awaySince;

        @Nullable
        Origin thread;

        /** What came before the recent events. */
        @Nullable
        ThreadTally earlier;
    }

    private final long leastNanos;
    private final Profiler profiler;
    private final Feed feed;
    private final Map<Integer, Loop> loops = new HashMap<>();
    private final Map<Poller, Loop> pollers = new HashMap<>();
    private final DistinctStacks stacks = new DistinctStacks(ProfileTally.MOST_STACKS);
    private boolean hasLoop;
    private boolean hasStall;

    /** {@code profiler} is the stage that {@code next} leads to. */
    public Stalls(Duration least, Profiler profiler, Feed feed, EventSink next) {
        super(next);
        this.leastNanos = least.toNanos();
        this.profiler = profiler;
        this.feed = feed;
    }

    private Loop loopOf(int tid, long time) {
        return loops.computeIfAbsent(tid, _ -> {
            Loop loop = new Loop();
            loop.awaySince = feed.window().clamp(time);
            return loop;
        });
    }

    @Override
    public void span(SpanView span) throws IOException {
        String name = span.name().text();
        if (span.kind() != SpanView.Kind.SYSCALL || !isPoll(name)) {
            return;
        }
        long descriptor =
                ValueBuilder.fields(span::arguments).get("epfd").asLong().orElse(Long.MAX_VALUE);
        Loop loop = loopOf(span.tid(), span.timeNanos());
        if (descriptor > loop.descriptor) {
            return;
        }
        Loop other = pollers.put(new Poller(span.pid(), descriptor), loop);
        if (other != null && !other.equals(loop)) {
            other.isShared = loop.isShared = true;
        }
        loop.descriptor = descriptor;
        if (!loop.isPolling) {
            judge(loop, span.timeNanos(), true, loop.polls++ > 0);
        }
        hasLoop |= !loop.isShared;
        loop.isPolling = span.isPending() || span.unfinished() != null;
        loop.awaySince = span.endNanos();
        loop.recent.clear();
        loop.earlier = null;
    }

    /** Whether this is a syscall in which an event loop waits for work. */
    public static boolean isPoll(String syscall) {
        return syscall.startsWith("epoll_") && syscall.contains("wait");
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Unsampled(Origin origin, long _)) {
            end(origin);
        } else if (event instanceof Event.Time time) {
            add(time);
        } else {
            // A lost poll would make a stall of two quick turns.
            if (event instanceof Event.Lost) {
                loops.clear();
                pollers.clear();
            }
            next.event(event);
        }
    }

    private void add(Event.Time time) {
        Origin origin = time.origin();
        Loop loop = loopOf(origin.tid(), origin.timeNanos());
        if (time.isSum() || loop.isShared) {
            return;
        }
        loop.thread = origin;
        loop.recent.add(time);
        if (loop.recent.size() > HELD_BACK) {
            profiler.counted(loop.recent.removeFirst()).ifPresent(tallyOf(loop, origin)::add);
        }
    }

    private ThreadTally tallyOf(Loop loop, Origin thread) {
        if (loop.earlier == null) {
            loop.earlier = new ThreadTally(thread.pid(), thread.tid(), thread.comm(), stacks);
        }
        return loop.earlier;
    }

    /** A thread that polls now and then to wait for one socket, or a program that shuts down, is not in a stall. */
    private void end(Origin thread) throws IOException {
        Loop loop = loops.remove(thread.tid());
        if (loop != null) {
            pollers.remove(new Poller(thread.pid(), loop.descriptor), loop);
            if (!loop.isPolling) {
                judge(loop, thread.timeNanos(), false, loop.polls > 1 && thread.timeNanos() >= feed.stopNanos());
            }
        }
        next.event(new Event.Unsampled(thread, 0));
    }

    /** Reports the time from a loop's last poll on, if that is a stall. Unless it {@code isCertain}, its stacks must say so. */
    private void judge(Loop loop, long end, boolean isOver, boolean isCertain) throws IOException {
        Origin thread = loop.thread;
        if (end - loop.awaySince < leastNanos || loop.isShared || thread == null) {
            return;
        }
        ThreadTally tally = tallyOf(loop, thread);
        loop.recent.stream()
                .filter(each -> each.origin().timeNanos() < end)
                .forEach(each -> profiler.counted(each).ifPresent(tally::add));
        tally.describe(thread.processTitle(), thread.workload());
        ThreadProfile time = tally.finish();
        if (tally.size() == 0 || !(isCertain || nanosInCallbacks(time) >= leastNanos)) {
            return;
        }
        profiler.add(time);
        Origin origin = new Origin(loop.awaySince, thread.pid(), thread.tid(), thread.comm(), thread.cpu())
                .withProcessTitle(thread.processTitle().orElse(null))
                .withWorkload(thread.workload().orElse(null))
                .withStack(time.rows().getFirst().stack());
        hasLoop = hasStall = true;
        next.event(new Event.Stall(origin, end - loop.awaySince, isOver, time));
    }

    private static long nanosInCallbacks(ThreadProfile time) {
        return time.rows().stream()
                .filter(row -> row.cause().syscall().filter(Stalls::isPoll).isEmpty())
                .filter(row -> row.stack().frames().stream().map(Frame::label).anyMatch(RUNS_LOOP))
                .mapToLong(ThreadProfile.Row::nanos)
                .sum();
    }

    @Override
    public void end(Totals totals) throws IOException {
        if (!hasStall) {
            next.event(new Event.Notice(
                    hasLoop
                            ? "no event loop stayed away from its poll for that long"
                            : "found no event loop: no thread polled an epoll descriptor of its own; drop "
                                    + Setting.STALLS + " for a whole profile"));
        }
        next.end(totals);
    }
}
