package dev.dowse.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.decode.syscall.Errors;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.Origins;
import dev.dowse.event.stream.SpanView;
import dev.dowse.output.ctf.RecordedSpan;
import dev.dowse.plan.SyscallChoice;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.wording.Setting;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Which of a recording's events a request asks for. */
final class Selection {
    private static final int COMM_BYTES = 15;

    private final Request request;
    private final Window window;
    private final EventChoice choice;
    private final Set<String> comms;
    private final Set<String> errors;
    private final long leastNanos;
    private final boolean takesAllThreads;
    private final boolean takesWaits;
    private final boolean takesShortWaits;
    private final boolean takesSamples;
    private final boolean takesSums;
    private boolean hasLeftOutSums;

    /** The sums of short waits and of running time have no place in time, so they count only if {@code isAllTime}. */
    Selection(Request request, Window window, boolean isAllTime) {
        if (request.target()
                .filter(target -> !(target instanceof Target.Running || target instanceof Target.Cpus))
                .isPresent()) {
            throw new RequestException(
                    "a recording knows processes, threads and CPUs, and no other target; give one of those");
        }
        if (!request.paths().isEmpty() || !request.inside().isEmpty()) {
            throw new RequestException(
                    "a path, or a function to stay inside, can only be chosen while recording; give it there");
        }
        this.request = request;
        this.window = window;
        this.choice = new EventChoice(request.events());
        this.comms = request.comms().stream().map(Selection::asKept).collect(Collectors.toSet());
        this.errors = SyscallChoice.errors(request).stream()
                .mapToObj(number -> Errors.of(number).name().text())
                .collect(Collectors.toSet());
        this.leastNanos = request.minDuration().toNanos();
        boolean namesNothing = request.events().isEmpty() && errors.isEmpty() && !request.offCpu() && !request.onCpu();
        boolean namesLongOnes =
                !request.profiles() && (leastNanos > 0 || request.longWaits().isPresent());

        this.takesWaits =
                namesNothing || request.offCpu() || request.longWaits().isPresent();
        this.takesSamples = (namesNothing || request.onCpu()) && !namesLongOnes;
        this.takesSums = isAllTime;
        this.takesShortWaits = takesWaits && !namesLongOnes;
        this.takesAllThreads = request.target().isEmpty()
                && comms.isEmpty()
                && request.excludedPids().isEmpty();
    }

    private static String asKept(String comm) {
        byte[] bytes = comm.getBytes(UTF_8);
        return Label.ofBytes(bytes, 0, Math.min(bytes.length, COMM_BYTES)).text();
    }

    /** What there is to say once all has been read. */
    List<String> notices() {
        List<String> notices = new ArrayList<>();
        choice.unmatched()
                .forEach(probe -> notices.add("no event that was selected is of '" + probe + "'; " + Setting.SUMMARY
                        + " shows which there are"));
        if (hasLeftOutSums && request.profiles()) {
            notices.add(
                    "this has only samples and long waits; the rest was recorded as sums, which belong to no part of the time");
        }
        return notices;
    }

    boolean takes(RecordedSpan span) {
        if (request.profiles()
                || !window.overlaps(span.timeNanos(), span.endNanos())
                || !(takesAllThreads
                        || takesThread(
                                span.pid(), span.tid(), span.cpu(), span.comm().text()))
                || !choice.takes(span)) {
            return false;
        }
        boolean isSyscall = span.kind() == SpanView.Kind.SYSCALL;
        if (isSyscall && !errors.isEmpty()) {
            SpanView.Failure failure = span.failure();
            if (failure == null || !errors.contains(failure.name().text())) {
                return false;
            }
        }
        return !(isSyscall || span.kind() == SpanView.Kind.CALL) || span.endNanos() - span.timeNanos() >= leastNanos;
    }

    private boolean takesThread(int pid, int tid, int cpu, String comm) {
        boolean isTarget =
                switch (request.target().orElse(null)) {
                    case Target.Running(Set<Integer> pids, Set<Integer> tids) ->
                        pids.contains(pid) || tids.contains(tid);
                    case Target.Cpus(Set<Integer> numbers) -> numbers.contains(cpu);
                    case null, default -> true;
                };
        return isTarget
                && (comms.isEmpty() || comms.contains(comm))
                && !request.excludedPids().contains(pid);
    }

    /** A loss is always taken, since what was lost could have been anyone's, and have begun at any time. */
    boolean takes(Event event) {
        Origin origin = Origins.of(event).orElse(null);
        if (origin == null) {
            return true;
        }
        if (!takesThread(origin.pid(), origin.tid(), origin.cpu(), origin.comm()) || !takesKind(event)) {
            return false;
        }
        if (event instanceof Event.ShortWaits || event instanceof Event.Unsampled) {
            hasLeftOutSums |= !takesSums;
            return takesSums;
        }
        return window.overlaps(origin.timeNanos(), Origins.endNanos(event).orElseThrow());
    }

    private boolean takesKind(Event event) {
        return switch (event) {
            case Event.Fault fault -> !request.profiles() && choice.takes(fault);
            case Event.OffCpu wait -> takesWaits && (request.profiles() || isLong(wait));
            case Event.ShortWaits _ -> takesShortWaits;
            case Event.Sample _ -> takesSamples;
            case Event.Unsampled _ -> takesShortWaits || takesSamples;
            default -> true;
        };
    }

    boolean isLong(Event.OffCpu wait) {
        return wait.durationNanos()
                >= Math.max(
                        leastNanos, request.longWaits().map(Duration::toNanos).orElse(0L));
    }
}
