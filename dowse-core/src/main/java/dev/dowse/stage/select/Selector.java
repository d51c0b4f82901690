package dev.dowse.stage.select;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.decode.syscall.Errors;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.plan.RequestChoice;
import dev.dowse.plan.SyscallChoice;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import dev.dowse.stage.Window;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Passes on the events of a recording that a request asks for. In a live trace the BPF programs do that. */
public final class Selector extends Stage {
    private static final int MOST_PENDING = 1 << 18;

    /** Identifies a pending span. It has no tid, since a span's thread can change while it is open. */
    private record Announced(int pid, long nanos, String name) {
        Announced(SpanView span) {
            this(span.pid(), span.timeNanos(), span.name().text());
        }
    }

    private final Map<Announced, Integer> announced = new HashMap<>();

    private static final int COMM_BYTES = 15;

    private final Request request;
    private final Optional<Target> target;
    private final Window window;
    private final EventChoice choice;
    private final Optional<WorkloadChoice> workload;
    private final Set<String> comms;
    private final Set<String> errors;
    private final long leastNanos;
    private final boolean takesAllThreads;
    private final boolean takesWaits;
    private final boolean takesShortWaits;
    private final boolean takesSamples;
    private final boolean takesSums;

    /** Whether the threads' time is added up or analysed, and no other event is wanted. */
    private final boolean isProfile;

    private final boolean nests;
    private boolean hasLeftOutSums;

    public Selector(Request request, Feed feed, EventSink next) {
        super(next);
        requireRecorded(request);
        this.request = request;
        this.window = feed.window();
        this.target = request.targeting()
                .target()
                .map(given -> given instanceof Target.Named named ? idsOf(named, feed.processesByName()) : given);
        this.isProfile = request.mode() instanceof Mode.Profile || request.mode() instanceof Mode.Analysis;
        this.nests = request.mode().nests();
        this.choice = new EventChoice(request.selection().events());
        this.workload = request.targeting().target().flatMap(WorkloadChoice::of);
        this.comms = request.targeting().comms().stream().map(Selector::asKept).collect(Collectors.toSet());
        this.errors = SyscallChoice.errors(request).stream()
                .mapToObj(number -> Errors.of(number).name().text())
                .collect(Collectors.toSet());
        this.leastNanos = request.selection().minDuration().toNanos();
        boolean namesNothing = request.selection().events().isEmpty()
                && errors.isEmpty()
                && !request.time().isAccounted();
        boolean namesLongOnes =
                !isProfile && (leastNanos > 0 || request.time().longWaits().isPresent());

        boolean takesTime = request.mode().deliversEvents() || isProfile;
        this.takesWaits = takesTime && (namesNothing || request.time().waits().isPresent());
        this.takesSamples = takesTime && (namesNothing || request.time().onCpu()) && !namesLongOnes;
        // The sums of short waits and of running time have no place in time, so they count only in the whole.
        this.takesSums = feed.isWhole();
        this.takesShortWaits = takesWaits && !namesLongOnes;
        this.takesAllThreads = request.targeting().target().isEmpty()
                && comms.isEmpty()
                && request.targeting().excludedPids().isEmpty();
    }

    /** Throws {@link RequestException} for a selection that only a live trace can make, or for an unknown name. */
    public static void check(Request request) {
        requireRecorded(request);
        new EventChoice(request.selection().events());
        new RequestChoice(request.selection().requests(), true);
        SyscallChoice.errors(request);
    }

    private static void requireRecorded(Request request) {
        if (request.targeting()
                .target()
                .filter(target -> !(target instanceof Target.Running
                        || target instanceof Target.Named
                        || target instanceof Target.Cpus
                        || WorkloadChoice.of(target).isPresent()))
                .isPresent()) {
            throw new RequestException(
                    "a recording knows processes, threads, CPUs, units, containers and pods, and no other target; give one of those");
        }
        if (!request.selection().paths().isEmpty() || request.selection().staysInside()) {
            throw new RequestException(
                    "a path, or what to stay inside, can only be chosen while recording; give it there");
        }
    }

    private static Target idsOf(Target.Named target, Map<String, Set<Integer>> processes) {
        Set<Integer> pids =
                new HashSet<>(target.others().map(Target.Running::pids).orElse(Set.of()));
        for (String name : target.names()) {
            pids.addAll(Optional.ofNullable(processes.get(asKept(name)))
                    .orElseThrow(() -> new RequestException("no recorded process is named '" + name + "'; "
                            + Suggestions.orElse(
                                    name,
                                    processes.keySet(),
                                    "give one of " + Suggestions.few(new TreeSet<>(processes.keySet()))))));
        }
        return new Target.Running(
                pids, target.others().map(Target.Running::tids).orElse(Set.of()));
    }

    private static String asKept(String comm) {
        byte[] bytes = comm.getBytes(UTF_8);
        return Label.ofBytes(bytes, 0, Math.min(bytes.length, COMM_BYTES)).text();
    }

    /** The notices to give once the whole recording has been read. */
    public List<String> notices() {
        List<String> notices = new ArrayList<>();
        choice.unmatched()
                .forEach(probe -> notices.add("no event that was selected is of '" + probe + "'; " + Setting.SUMMARY
                        + " shows which there are"));
        workload.flatMap(WorkloadChoice::notice).ifPresent(notices::add);
        if (hasLeftOutSums && isProfile) {
            notices.add(
                    "this has only samples and long waits; the rest was recorded as sums, which belong to no part of the time");
        }
        return notices;
    }

    @Override
    public void span(SpanView span) throws IOException {
        boolean isSelected = takes(span);
        if (span.isPending() ? isSelected : span.wasPending()) {
            matchPending(span);
        }
        if (isSelected) {
            next.span(nests ? span : span.placed(-1, SpanView.Part.WHOLE));
        } else if (span.part() != SpanView.Part.WHOLE) {
            nesting(span);
        }
    }

    @Override
    public void nesting(SpanView call) throws IOException {
        if (nests) {
            next.nesting(call);
        }
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Profile interval) {
            next.event(narrowed(interval));
        } else if (takes(event)) {
            next.event(event);
        }
    }

    private Event.Profile narrowed(Event.Profile interval) {
        return new Event.Profile(
                interval.startNanos(),
                interval.endNanos(),
                interval.threads().stream()
                        .filter(thread -> takesThread(thread.pid(), thread.tid(), -1, thread.comm()))
                        .filter(thread -> workload.isEmpty() || workload.get().takes(thread.workload()))
                        .map(thread ->
                                thread.where(row -> row.activity() == Activity.RUNNING ? takesSamples : takesWaits))
                        .filter(thread -> !thread.rows().isEmpty())
                        .toList());
    }

    /** A span is continued only if it was shown as pending. */
    private void matchPending(SpanView span) {
        Announced key = new Announced(span);
        if (span.isPending()) {
            if (announced.size() == MOST_PENDING) {
                announced.clear();
            }
            announced.merge(key, 1, Integer::sum);
        } else if (announced.containsKey(key)) {
            announced.computeIfPresent(key, (_, count) -> count == 1 ? null : count - 1);
        } else {
            span.forgetPending();
        }
    }

    private boolean takes(SpanView span) {
        if ((isProfile && request.mode().stalls().isEmpty())
                || !window.overlaps(span.timeNanos(), span.endNanos())
                || !(takesAllThreads
                        || takesThread(
                                span.pid(), span.tid(), span.cpu(), span.comm().text()))
                || (workload.isPresent() && !workload.get().takes(span.context()))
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
                switch (target.orElse(null)) {
                    case Target.Running(Set<Integer> pids, Set<Integer> tids) ->
                        pids.contains(pid) || tids.contains(tid);
                    case Target.Cpus(Set<Integer> numbers) -> numbers.contains(cpu);
                    case null, default -> true;
                };
        return isTarget
                && (comms.isEmpty() || comms.contains(comm))
                && !request.targeting().excludedPids().contains(pid);
    }

    /** A loss is always taken, since what was lost could have been anyone's, and have begun at any time. */
    private boolean takes(Event event) {
        if (!(event instanceof Event.Described described)) {
            return true;
        }
        Origin origin = described.origin();
        if (!takesThread(origin.pid(), origin.tid(), origin.cpu(), origin.comm())
                || (workload.isPresent()
                        && !workload.get().takes(origin.context().orElse(null)))
                || !takesKind(described)) {
            return false;
        }
        if (described.isSum()) {
            hasLeftOutSums |= !takesSums;
            return takesSums;
        }
        return window.overlaps(origin.timeNanos(), described.endNanos());
    }

    private boolean takesKind(Event.Described event) {
        return switch (event) {
            case Event.Fault fault -> !isProfile && choice.takes(fault);
            case Event.OffCpu wait -> takesWaits && (isProfile || wait.durationNanos() >= longWait(request));
            case Event.ShortWaits _ -> takesShortWaits;
            case Event.Sample _ -> takesSamples;
            case Event.Unsampled _ -> takesShortWaits || takesSamples;
            case Event.Request _ -> !isProfile && request.selection().errors().isEmpty();
            case Event.Lifecycle _, Event.Stall _ -> true;
        };
    }

    /** The duration from which a recorded wait is shown as an event. */
    public static long longWait(Request request) {
        return Math.max(
                request.selection().minDuration().toNanos(),
                request.time().longWaits().map(Duration::toNanos).orElse(0L));
    }
}
