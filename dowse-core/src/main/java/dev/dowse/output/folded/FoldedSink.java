package dev.dowse.output.folded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Event;
import dev.dowse.event.FlameGraph;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.FlamePaths;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.Utf8;
import dev.dowse.output.ThreadNames;
import dev.dowse.request.Request;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the stacks of a summary, a profile or a report at the end: {@code comm;outermost;...;innermost WEIGHT}. */
public final class FoldedSink implements EventSink {
    private static final int NANOS_IN_MICRO = 1000;

    private final OutputStream stream;
    private final Request.Grouping grouping;

    /** {@code grouping} says whether a profile's stacks begin with a process or a thread, and its id. */
    public FoldedSink(OutputStream stream, Request.Grouping grouping) {
        this.grouping = grouping;
        this.stream = new BufferedOutputStream(stream);
    }

    @Override
    public void event(Event event) throws IOException {
        Map<String, Long> weights = new TreeMap<>();
        if (event instanceof Event.Summary summary
                && summary.whole()
                && summary.sums().isPresent()) {
            write(summary.sums().orElseThrow());
        } else if (event instanceof Event.Summary summary && summary.whole()) {
            for (SummaryRow row : summary.rows()) {
                row.caller()
                        .ifPresent(caller -> weights.merge(
                                fold(caller.comm(), FlamePaths.of(caller.stack())), row.count(), Long::sum));
            }
        } else if (event instanceof Event.Profile profile) {
            ThreadNames names = new ThreadNames(profile.threads(), grouping);
            for (ThreadProfile thread : profile.threads()) {
                String name = names.of(thread);
                thread.rows().forEach(row -> weights.merge(fold(name, FlamePaths.of(row)), row.nanos(), Long::sum));
            }
            weights.replaceAll((_, nanos) -> micros(nanos));
            weights.values().removeIf(micros -> micros == 0);
        } else if (event instanceof Event.Report report) {
            write(report.flameGraph());
        }
        for (Map.Entry<String, Long> line : weights.entrySet()) {
            stream.write((line.getKey() + " " + line.getValue() + "\n").getBytes(UTF_8));
        }
    }

    /** A differential graph has two weights on each line, the earlier first, as flamegraph.pl takes them. */
    private void write(FlameGraph graph) throws IOException {
        Map<String, List<FlameGraph.Tower>> lines = graph.towers().stream()
                .collect(Collectors.groupingBy(
                        tower -> fold(tower.base(), FlamePaths.of(tower)), TreeMap::new, Collectors.toList()));
        LongUnaryOperator scale = graph.unit() == FlameGraph.Unit.NANOSECONDS ? FoldedSink::micros : weight -> weight;
        for (Map.Entry<String, List<FlameGraph.Tower>> line : lines.entrySet()) {
            OptionalLong before = line.getValue().stream()
                    .flatMapToLong(tower -> tower.before().stream())
                    .reduce(Long::sum);
            long weight =
                    line.getValue().stream().mapToLong(FlameGraph.Tower::weight).sum();
            String earlier = before.isPresent() ? " " + scale.applyAsLong(before.getAsLong()) : "";
            stream.write((line.getKey() + earlier + " " + scale.applyAsLong(weight) + "\n").getBytes(UTF_8));
        }
    }

    private static long micros(long nanos) {
        return (nanos + NANOS_IN_MICRO / 2) / NANOS_IN_MICRO;
    }

    private static String fold(String comm, List<String> names) {
        String line = Stream.concat(Stream.of(comm), names.stream())
                .map(name -> name.replace(';', ':'))
                .collect(Collectors.joining(";"));
        StringBuilder shown = new StringBuilder();
        line.codePoints().forEach(c -> shown.appendCodePoint(Utf8.isVisible(c) ? c : '?'));
        return shown.toString();
    }

    @Override
    public void span(SpanView span) {}

    @Override
    public void end(Totals totals) throws IOException {
        stream.flush();
    }
}
