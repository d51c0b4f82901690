package dev.dowse.export;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Measure;
import dev.dowse.export.model.Metric;
import dev.dowse.export.model.MetricStore;
import dev.dowse.export.model.Resource;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.stage.summary.Grouper;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Adds one trace's events, summaries and totals to the metrics. */
final class EventMetrics {
    /** From 1 µs to 69 s by factors of four. The kernel's cells end just below each power of two, so these are exact. */
    private static final List<Double> BOUNDS = IntStream.rangeClosed(5, 18)
            .mapToObj(power -> Math.pow(4, power) - 1)
            .toList();

    private static final Metric SYSCALLS = counter("dowse.syscalls", "System calls, with those that never ended.");
    private static final Metric SYSCALL_TIMES =
            Metric.ofDurations("dowse.syscall.duration", BOUNDS, "Duration of system calls.");
    private static final Metric HITS =
            counter("dowse.probe.hits", "Calls of probed functions, and other probes' hits.");
    private static final Metric CALL_TIMES =
            Metric.ofDurations("dowse.call.duration", BOUNDS, "Duration of calls, and of spans between two probes.");
    private static final Metric FAULTS = counter("dowse.page.faults", "Page faults.");
    private static final Metric SUMS =
            Metric.of("dowse.summed.value", Metric.Kind.TOTAL, "The running total of the value that is added up.");
    private static final Metric THREAD_TIME = new Metric(
            "dowse.thread.time", Metric.Kind.COUNTER, true, List.of(), "Time that threads have spent in each state.");
    private static final Metric DELIVERED = counter("dowse.events.delivered", "Events that were delivered or counted.");
    private static final Metric LOST = counter("dowse.events.lost", "Events that happened and were not delivered.");
    private static final Metric GAPS =
            counter("dowse.events.gaps", "Times that an unknown number may have been missed.");

    private static final String FAULT = "fault:";
    private static final int MOST_UNSETTLED = 4096;

    /** The numbers that tell the threads of a pool apart, as in {@code pool-1-thread-12}, but not in {@code python3}. */
    private static final Pattern THREAD_NUMBER = Pattern.compile("(?<![\\p{L}\\d])\\d+");

    /** What syscalls and probes are counted by. */
    private record Subject(
            String name, @Nullable String object, @Nullable String error) {}

    /** The syscalls or hits of one subject that the store has not been given yet. */
    private static final class Unsettled {
        final Measure times;
        long count;

        Unsettled(Subject subject) {
            times = new Measure(subject.object == null ? SYSCALL_TIMES : CALL_TIMES);
        }
    }

    private final MetricStore store;
    private final Services services;
    private final Optional<Mode.Summary> summary;
    private final Optional<Grouper> grouper;
    private final IdentityHashMap<Resource, Map<Subject, Unsettled>> unsettled = new IdentityHashMap<>();
    private int unsettledSubjects;
    private Totals counted = new Totals(0, 0, 0);

    EventMetrics(MetricStore store, Services services, Optional<Mode.Summary> summary) {
        this.store = store;
        this.services = services;
        this.summary = summary;
        this.grouper = summary.map(Grouper::new);
    }

    private static Metric counter(String name, String help) {
        return Metric.of(name, Metric.Kind.COUNTER, help);
    }

    /** A million of these can come in a second, so they wait for {@link #settle} and take no lock. */
    void add(SpanView span, Resource resource) {
        if (summary.isPresent() || span.isPending()) {
            return;
        }
        Label object = span.object();
        SpanView.Failure failure = span.failure();
        Subject subject = new Subject(
                span.name().text(),
                object == null ? null : object.text(),
                failure == null ? null : failure.name().text());
        Unsettled sofar =
                unsettled.computeIfAbsent(resource, _ -> new HashMap<>()).computeIfAbsent(subject, Unsettled::new);
        if (span.unfinished() == null && span.durationNanos() != SpanView.UNKNOWN) {
            sofar.times.observe((double) span.durationNanos());
        }
        if (sofar.count++ == 0 && ++unsettledSubjects >= MOST_UNSETTLED) {
            settleSpans();
        }
    }

    void add(Event.Fault fault) {
        if (summary.isEmpty()) {
            add(services.of(fault.origin()), new Subject(fault.title(), null, null), new Attributes(), 1);
        }
    }

    /** Requests are taken from their events even with a summary, whose rows have neither statuses nor these buckets. */
    void add(Event.Request request, RequestConvention convention, Resource resource) {
        if (convention.isCutByEnd()) {
            return;
        }
        Grouper.Values values = Grouper.valuesOf(request.origin(), request::value);
        Attributes divisions = divisions(grouper.flatMap(some -> some.groupOf(values)));
        summary.map(Mode.Summary::grouping)
                .filter(grouping -> grouping != Request.Grouping.TOGETHER)
                .map(grouping -> grouping == Request.Grouping.BY_THREAD)
                .ifPresent(isThread -> withOwner(
                        divisions,
                        isThread,
                        isThread ? request.origin().tid() : request.origin().pid()));
        store.add(
                resource,
                divisions.size() == 0
                        ? convention.labels
                        : new Attributes().withAll(convention.labels).withAll(divisions),
                new Measure(convention.metric).observe((double) request.elapsedNanos()),
                convention.mayBeNoise());
        grouper.ifPresent(some ->
                some.amountOf(values).ifPresent(sum -> addSum(resource, convention.spanName(), divisions, sum)));
    }

    /** Adds the summary of one interval. */
    void add(Event.Summary interval) {
        interval.rows().stream().filter(row -> row.requests().isEmpty()).forEach(this::add);
    }

    private void add(SummaryRow row) {
        Resource resource = row.owner()
                .filter(owner -> !owner.isThread())
                .map(process -> services.of(row.workload(), process.id(), 0, process.comm()))
                .orElseGet(() -> services.ofSum(row.workload()));
        Attributes divisions = divisions(row.group());
        row.owner().ifPresent(owner -> withOwner(divisions, owner.isThread(), owner.id()));
        String object = row.object().orElse(null);
        Subject subject = new Subject(row.name(), object, null);
        add(resource, subject, divisions, row.count() - row.errorCount());
        row.errors().forEach((error, count) -> add(resource, new Subject(row.name(), object, error), divisions, count));
        row.times().ifPresent(times -> {
            Measure measure = new Unsettled(subject).times.add((double) times.total());
            times.histogram().forEach(bucket -> measure.addLike((double) bucket.fromNanos(), bucket.count()));
            store.add(resource, labelsOf(subject).withAll(divisions), measure);
        });
        row.sum().ifPresent(sum -> addSum(resource, row.name(), divisions, sum));
    }

    private void add(Resource resource, Subject subject, Attributes divisions, long count) {
        Metric metric = subject.object != null ? HITS : subject.name.startsWith(FAULT) ? FAULTS : SYSCALLS;
        if (count > 0) {
            store.add(
                    resource,
                    labelsOf(subject).withAll(divisions).with("error.type", Optional.ofNullable(subject.error)),
                    new Measure(metric).add((double) count));
        }
    }

    private void addSum(Resource resource, String event, Attributes divisions, long sum) {
        Attributes labels = new Attributes()
                .with("event", event)
                .with("expression", summary.flatMap(Mode.Summary::sum))
                .withAll(divisions);
        store.add(resource, labels, new Measure(SUMS).add((double) sum));
    }

    private static Attributes labelsOf(Subject subject) {
        if (subject.object != null) {
            return new Attributes().with("probe", subject.name).with("object", subject.object);
        }
        return subject.name.startsWith(FAULT)
                ? new Attributes().with("fault", subject.name.substring(FAULT.length()))
                : new Attributes().with("syscall", subject.name);
    }

    /** The labels for the values that divide a summary. Those of the workload are in the resource already. */
    private static Attributes divisions(Optional<Value.Struct> group) {
        Attributes labels = new Attributes();
        group.ifPresent(values -> values.fields().forEach((name, value) -> {
            if (!Workload.PARTS.contains(name)) {
                labels.with("by." + name, Attributes.textOf(value));
            }
        }));
        return labels;
    }

    private static void withOwner(Attributes labels, boolean isThread, int id) {
        labels.with(isThread ? "thread.id" : "process.pid", id);
    }

    void add(Event.Time time) {
        Resource resource = services.of(time.origin());
        String thread = time.origin().comm();
        switch (time) {
            case Event.Sample sample -> addTime(resource, thread, Activity.RUNNING, sample.cpuNanos());
            case Event.Unsampled rest -> addTime(resource, thread, Activity.RUNNING, rest.cpuNanos());
            case Event.Waiting wait -> {
                addTime(resource, thread, wait.cause().state(), wait.durationNanos() - wait.runnableNanos());
                addTime(resource, thread, Activity.RUNNABLE, wait.runnableNanos());
            }
        }
    }

    void add(ThreadProfile thread, Resource resource) {
        for (Activity activity : Activity.values()) {
            addTime(resource, thread.comm(), activity, thread.nanos(activity));
        }
    }

    private void addTime(Resource resource, String thread, Activity activity, long nanos) {
        if (nanos > 0) {
            Attributes labels = new Attributes()
                    .with("thread.name", THREAD_NUMBER.matcher(thread).replaceAll("N"))
                    .with("thread.state", activity.label());
            store.add(resource, labels, new Measure(THREAD_TIME).add((double) nanos));
        }
    }

    /** Brings the store up to date. {@code totals} are those of the trace so far. */
    void settle(Totals totals) {
        settleSpans();
        store.addOwn(DELIVERED, new Attributes(), (double) (totals.delivered() - counted.delivered()));
        store.addOwn(LOST, new Attributes(), (double) (totals.lost() - counted.lost()));
        store.addOwn(GAPS, new Attributes(), totals.gaps() - counted.gaps());
        counted = totals;
    }

    private void settleSpans() {
        unsettled.forEach((resource, subjects) -> subjects.forEach((subject, sofar) -> {
            add(resource, subject, new Attributes(), sofar.count);
            if (!sofar.times.isZero()) {
                store.add(resource, labelsOf(subject), sofar.times);
            }
        }));
        unsettled.clear();
        unsettledSubjects = 0;
    }
}
