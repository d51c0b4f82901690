package dev.dowse.output.ctf;

import dev.dowse.Recording;
import dev.dowse.event.Event;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.output.records.RecordSink;
import dev.dowse.request.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes spans and events as a trace would, and reads them back. */
final class Recordings {
    static final long START = 1_000_000_000;
    static final Request ALL = Request.builder().build();

    private Recordings() {}

    static RecordingSink sink(Path folder, Bounds bounds) throws IOException {
        RecordingSink sink = new RecordingSink(
                new Folder(folder, Folder.Existing.REFUSE, Optional.empty()),
                bounds,
                new PieceSink.Trace(
                        EnumSet.complementOf(EnumSet.of(Description.Content.PROFILES)), _ -> {}, () -> Long.MAX_VALUE));
        sink.start(new EventSink.Start(START, Instant.parse("2026-01-02T03:04:05Z"), 0));
        return sink;
    }

    /** Each item is a span or an event. */
    static void give(List<?> items, EventSink sink) throws IOException {
        for (Object item : items) {
            if (item instanceof SpanView span) {
                sink.span(span);
            } else {
                sink.event((Event) item);
            }
        }
    }

    static Path write(Path folder, Bounds bounds, List<?> items) throws IOException {
        try (RecordingSink sink = sink(folder, bounds)) {
            give(items, sink);
            sink.end(sink.totals());
        }
        return folder;
    }

    /** As the library would deliver them live. */
    static List<Event> live(List<?> items) throws IOException {
        List<Event> events = new ArrayList<>();
        give(items, new RecordSink(events::add));
        return events;
    }

    static List<Event> read(Recording recording, Request request) throws IOException, InterruptedException {
        List<Event> events = new ArrayList<>();
        recording.forEach(request, events::add);
        return events;
    }

    static List<Event> read(Path folder) throws IOException, InterruptedException {
        return read(Recording.open(folder), ALL);
    }

    static Stack stack(String... functions) {
        return new Stack(
                Arrays.stream(functions)
                        .map(name -> new Frame(
                                -name.length(),
                                Optional.of(name),
                                Optional.of("/bin/x"),
                                7,
                                5,
                                Optional.of("x.c"),
                                OptionalInt.of(3),
                                false))
                        .toList(),
                Optional.empty(),
                List.of());
    }

    /** One each millisecond, in three threads, with stacks that repeat. Each lasts into the next. */
    static List<MadeSpan> writes(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> MadeSpan.syscall(
                                "write",
                                10 + i % 3,
                                START + i * 1_000_000L,
                                START + i * 1_000_000L + 1_500_000,
                                Map.of("n", new Value.Signed(i)))
                        .with(stack("f" + i % 5, "main")))
                .toList();
    }

    static long size(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }
}
