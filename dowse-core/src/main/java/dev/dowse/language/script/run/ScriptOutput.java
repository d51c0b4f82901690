package dev.dowse.language.script.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.capture.sources.ScriptState;
import dev.dowse.decode.ScriptRecords;
import dev.dowse.event.Event;
import dev.dowse.event.MapSnapshot;
import dev.dowse.event.Stack;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.export.model.MetricStore;
import dev.dowse.export.model.Resource;
import dev.dowse.language.script.model.Action;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.Listing;
import dev.dowse.language.script.model.Payload;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.Template;
import dev.dowse.language.script.model.Timeform;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.linux.sys.ByteStrings;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.TargetFiles;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Carries out a script's records, and prints its maps at the end. Of the trace's other events it takes only losses and
 * notices.
 */
public final class ScriptOutput implements ScriptRecords, EventSink {
    private final Listing listing;
    private final ScriptState state;
    private final Printer printer;
    private final boolean isQuiet;
    private final boolean warns;
    private final OutputStream out;
    private final Consumer<String> notices;
    private final Data data;
    private final MapContents maps;
    private final Set<String> said = new HashSet<>();
    private Optional<MapMetrics> metrics = Optional.empty();

    /** Prints as bpftrace does. */
    public static ScriptOutput printing(
            Listing listing,
            ScriptState state,
            boolean isJson,
            boolean isQuiet,
            boolean warns,
            OutputStream out,
            Consumer<String> notices) {
        return new ScriptOutput(
                listing, state, isJson ? new JsonPrinter() : new TextPrinter(), isQuiet, warns, out, notices);
    }

    /** Prints nothing, and gives each map that it would print to {@code receiver}. */
    public static ScriptOutput reading(
            Listing listing, ScriptState state, Consumer<? super MapSnapshot> receiver, Consumer<String> notices) {
        return new ScriptOutput(
                listing, state, new MapReader(receiver), true, true, OutputStream.nullOutputStream(), notices);
    }

    private ScriptOutput(
            Listing listing,
            ScriptState state,
            Printer printer,
            boolean isQuiet,
            boolean warns,
            OutputStream out,
            Consumer<String> notices) {
        this.warns = warns;
        this.listing = listing;
        this.state = state;
        this.printer = printer;
        this.data = new Data(printer::tamed, listing.config().trailer());
        this.isQuiet = isQuiet;
        this.out = new BufferedOutputStream(out, 1 << 16);
        this.notices = notices;
        this.maps = new MapContents(state, data);
    }

    /** Has the maps exported. What it gives reads them, on the thread that takes the records. */
    public Runnable exportTo(MetricStore store, Resource resource) {
        MapMetrics exported = new MapMetrics(store, resource, listing);
        metrics = Optional.of(exported);
        return () -> listing.maps().forEach(map -> {
            long generation = state.generation(map.index());
            exported.read(map, generation, () -> maps.rowsOf(map, generation));
        });
    }

    private void write(String text) throws IOException {
        out.write(text.getBytes(UTF_8));
    }

    private void write(ByteString bytes) throws IOException {
        bytes.writeTo(out);
    }

    private void say(String message) throws IOException {
        if (said.add(message)) {
            out.flush();
            notices.accept(message);
        }
    }

    @Override
    public void start(Start start) throws IOException {
        data.startedAt(start);
        write(isQuiet ? "" : printer.attached(listing.probes()));
    }

    @Override
    public void action(int id, long timeNanos, ByteBuffer record, int at, int length) throws IOException {
        switch (listing.actions().get(id)) {
            case Action.Printf(Template template, Payload values) ->
                write(printer.text("printf", filled(template, data.read(values, record, at))));
            case Action.Cat(Template template, Payload values) ->
                write(file(filled(template, data.read(values, record, at))));
            case Action.Report report ->
                report(report, filled(report.template(), data.read(report.values(), record, at)));
            case Action.Print(Payload value) ->
                write(printer.value(data.read(value, record, at).getFirst()));
            case Action.Time(Timeform form) -> write(printer.text("time", data.time(form, timeNanos)));
            case Action.Join(ByteString separator, boolean isPartial) -> {
                List<Datum> texts = data.texts(record, at, length);
                Stream<Datum> rest = isPartial ? Stream.of(new Datum.Unavailable()) : Stream.empty();
                write(printer.joined(ByteStrings.join(
                        separator, Stream.concat(texts.stream(), rest).map(Datum::text))));
            }
            case Action.Entries(ScriptMap map) -> maps.addSent(map, timeNanos, record, at, length);
            case Action.PrintMap(ScriptMap map, long top, long divisor) -> {
                List<Row> rows = maps.rowsAt(
                        map,
                        record.getLong(at),
                        timeNanos,
                        length > Long.BYTES && record.getLong(at + Long.BYTES) != 0);
                boolean showsAll = top == 0 || top >= rows.size() || map.aggregation() == Aggregation.Simple.STATS;
                write(printer.map(map, showsAll ? rows : rows.subList(rows.size() - (int) top, rows.size()), divisor));
            }
            case Action.Clear(ScriptMap map) -> {
                long generation = record.getLong(at);
                metrics.ifPresent(exported -> exported.clear(map, generation, () -> maps.rowsOf(map, generation)));
                maps.clear(map, generation);
            }
            case Action.Zero(ScriptMap map) -> maps.zero(map, record.getLong(at));
            case Action.Update(ScriptMap map) -> maps.update(map, record, at);
        }
    }

    private void report(Action.Report report, ByteString text) throws IOException {
        if (!report.isError() && !warns) {
            return;
        }
        ScriptText.Position place = listing.script().position(report.at());
        Optional<String> line = printer.report(report.isError() ? "errorf" : "warnf", place, text.toStringUtf8());
        if (line.isPresent()) {
            write(line.get());
        } else {
            out.flush();
            notices.accept(place
                    + (report.isError() ? ": ERROR: " : ": WARNING: ")
                    + text.toStringUtf8().stripTrailing());
        }
    }

    private ByteString filled(Template template, List<Datum> values) {
        List<ByteString> parts = new ArrayList<>();
        parts.add(template.texts().getFirst());
        for (int i = 0; i < values.size(); i++) {
            Template.Conversion conversion = template.conversions().get(i);
            ByteString shown =
                    switch (values.get(i)) {
                        case Datum.Whole whole
                        when conversion.letter().equals("c") -> printer.tamed(conversion.show(whole.value()));
                        case Datum.Whole whole when conversion.takesNumber() -> conversion.show(whole.value());
                        case Datum.Bytes bytes
                        when conversion.takesBuffer() -> conversion.show(bytes.as(conversion.letter()));
                        case Datum.Unavailable missing -> conversion.padded(missing.text());
                        case Datum other -> conversion.show(other.text());
                    };
            parts.add(shown);
            parts.add(template.texts().get(i + 1));
        }
        return ByteStrings.concat(parts.toArray());
    }

    private ByteString file(ByteString name) throws IOException {
        String path = name.toStringUtf8();
        String problem = "not a regular file";
        try {
            Optional<byte[]> start =
                    TargetFiles.startOfRegular(Path.of(path), listing.config().catBytes());
            if (start.isPresent()) {
                return printer.text("cat", tamedLines(ByteString.copyFrom(start.get())));
            }
        } catch (SystemException e) {
            problem = Errno.describe(e.errno());
        } catch (InvalidPathException e) {
            problem = e.getReason();
        }
        out.flush();
        notices.accept("cat() cannot read " + path + " (" + problem + ")");
        return ByteString.EMPTY;
    }

    /** Escapes a target's text line by line. The end of a line, which is LF or CR LF, stays as it is. */
    private ByteString tamedLines(ByteString bytes) {
        List<ByteString> lines = ByteStrings.split(bytes, '\n');
        return ByteStrings.join("\n", IntStream.range(0, lines.size()).mapToObj(i -> {
            ByteString line = lines.get(i);
            int end = line.size() - (i < lines.size() - 1 && line.endsWith(ByteStrings.of((byte) '\r')) ? 1 : 0);
            return printer.tamed(line.substring(0, end)).concat(line.substring(end));
        }));
    }

    @Override
    public void stack(long id, Stack stack) {
        data.names.add(id, stack);
    }

    @Override
    public void symbol(long id, Optional<String> function) {
        data.names.add(id, function);
    }

    @Override
    public void nameKernelBy(LongFunction<Optional<String>> names) {
        data.names.nameKernelBy(names);
    }

    @Override
    public void span(SpanView span) {
        throw new IllegalStateException("a script's probes send no spans");
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Notice(String message)) {
            say(message);
        } else if (event instanceof Event.Lost(String reason, OptionalLong count)) {
            write(count.isPresent() ? printer.lost(count.getAsLong()) : printer.gap(reason));
            say((count.isPresent() ? "events were lost: " : "events may have been missed: ") + reason);
        }
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }

    @Override
    public void end(Totals totals) throws IOException {
        write(printer.ended());
        for (ScriptMap map : listing.maps().stream()
                .filter(_ -> listing.config().printsMapsOnExit())
                .sorted(Comparator.comparing(ScriptMap::name))
                .toList()) {
            write(printer.map(map, maps.lastRows(map), 1));
        }
        List<ScriptError> errors = ScriptError.all(state, listing);
        for (ScriptError error : errors) {
            write(printer.error(error));
        }
        out.flush();
        errors.forEach(error -> notices.accept(error.message()));
        if (state.endlessLoop() != 0) {
            notices.accept(listing.script().position(state.endlessLoop())
                    + ": the script was ended, since this loop kept one hit for "
                    + Duration.ofNanos(Abi.LOOP_TIME).toMillis()
                    + " ms; give it an end, or spread its work over several hits");
        }
    }
}
