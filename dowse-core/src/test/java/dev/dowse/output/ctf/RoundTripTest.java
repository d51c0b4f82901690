package dev.dowse.output.ctf;

import static dev.dowse.output.ctf.Recordings.START;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.Recording;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Frame;
import dev.dowse.event.Location;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.SpanView;
import java.nio.file.Path;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is read is what was written. */
class RoundTripTest {
    private static final Origin ORIGIN = new Origin(START + 5, 7, 8, "a\033\\xff", 1);
    private static final Stack STACK = new Stack(
            Recordings.stack("inner\0", "é").frames(),
            Optional.of("too deep"),
            List.of(new Frame(
                    -1, Optional.empty(), Optional.empty(), 1, 1, Optional.empty(), OptionalInt.empty(), true)));

    static final List<?> EVERY_KIND = everyKind();

    @TempDir
    Path folder;

    private static List<?> everyKind() {
        Value.Struct args = new Value.Struct(new TreeMap<>(Map.of(
                "req->len", new Value.Unsigned(-1),
                "ret", new Value.Descriptor(3, Optional.of("/é")),
                "list",
                        new Value.Cut(new Value.Array(List.of(
                                new Value.Text("a"), new Value.Unavailable("why"), new Value.Bytes("ff00")))))));
        Wait cause = new Wait(
                Activity.DISK,
                Optional.of("read"),
                Optional.of("/x"),
                Optional.of(new Wait.Waker(false, 1, 2, "w", Optional.of(STACK))));
        Origin placed = ORIGIN.withStack(Recordings.stack("main")).withInside("serve");
        return List.of(
                MadeSpan.syscall("access", 11, START + 10, START + 20, args.fields())
                        .with(STACK),
                MadeSpan.syscall("read", 12, START + 1, -1, Map.of()),
                new MadeSpan(SpanView.Kind.CALL, "f<\"a\n", 11, START, START + (1L << 33), args, STACK),
                new MadeSpan(SpanView.Kind.PROBE, "f", 11, START + 30, START + 30, args, null),
                new MadeSpan(SpanView.Kind.RETURN, "f", 11, START + 40, START + 40, args, null),
                new Event.Fork(ORIGIN, 9),
                new Event.Exec(ORIGIN, new Value.Bytes("2fff"), new Value.Array(List.of())),
                new Event.Exit(ORIGIN, OptionalInt.of(3), Optional.empty(), false, 1L << 40),
                new Event.Exit(ORIGIN, OptionalInt.empty(), Optional.of("SIGSEGV"), true, 0),
                new Event.Signal(ORIGIN, "SIGTERM", args),
                new Event.Fault(
                        placed,
                        true,
                        true,
                        new Location(-8, Optional.empty(), OptionalLong.empty(), Optional.empty()),
                        new Location(8, Optional.of("/x"), OptionalLong.of(4), Optional.of("f"))),
                new Event.OffCpu(placed, cause, 100, 10),
                new Event.ShortWaits(placed, Wait.NONE, 3, 100, 0),
                new Event.Sample(placed, 2_000_000),
                new Event.Unsampled(ORIGIN, 17),
                new Event.Lost("full", OptionalLong.of(5)),
                new Event.Lost("late", OptionalLong.empty()));
    }

    private Path survives(List<?> items) throws Exception {
        Path recording = Recordings.write(folder.resolve("r"), Bounds.UNBOUNDED, items);
        assertThat(Recordings.read(recording)).isEqualTo(Recordings.live(items));
        return recording;
    }

    @Test
    void aTitleAndAGoroutine() throws Exception {
        survives(List.of(
                new Event.Sample(ORIGIN.withProcessTitle("nginx: é\n").withGoroutine(1L << 40), 1),
                new Event.Sample(ORIGIN, 1)));
    }

    @Test
    void everyKindOfEvent() throws Exception {
        assertThat(Recording.open(survives(EVERY_KIND)).forEach(Recordings.ALL, _ -> {}))
                .isEqualTo(new Totals(11, 5, 1));
    }

    @Test
    void aNoticeSaysThatItIsOld() throws Exception {
        Path recording =
                Recordings.write(folder.resolve("r"), Bounds.UNBOUNDED, List.of(new Event.Notice("mind this")));
        assertThat(Recordings.read(recording)).containsExactly(new Event.Notice("while recording: mind this"));
    }

    @Test
    void noEvents() throws Exception {
        survives(List.of());
    }

    @Test
    void valuesOfAnyShape() throws Exception {
        SplittableRandom random = new SplittableRandom(1);
        survives(IntStream.range(0, 3000)
                .mapToObj(i -> MadeSpan.syscall(
                        "x", 10, START + i, START + i, Map.of("a", any(random, 3), "b", any(random, 1))))
                .toList());
    }

    private static Value any(SplittableRandom random, int depth) {
        long number = random.nextLong() >> random.nextInt(Long.SIZE);
        return switch (random.nextInt(depth == 0 ? 12 : 18)) {
            case 0 -> new Value.Signed(number);
            case 1 -> new Value.Unsigned(number);
            case 2 -> new Value.Real(Double.longBitsToDouble(number));
            case 3 -> new Value.Truth(number < 0);
            case 4 -> new Value.Nothing();
            case 5 -> new Value.Pointer(number);
            case 6 -> new Value.Symbol("A|" + number);
            case 7 -> new Value.Text(List.of("", "é", "a\0b", "x".repeat(5000)).get(random.nextInt(4)));
            case 8 -> new Value.Bytes("ff00");
            case 9 ->
                new Value.Descriptor((int) number, Optional.of("/" + number).filter(_ -> number < 0));
            case 10 -> new Value.Cut(number < 0 ? new Value.Text("ab") : new Value.Bytes("80"));
            case 11 -> new Value.Unavailable("no");
            case 12, 13 -> {
                SequencedMap<String, Value> fields = new LinkedHashMap<>();
                random.ints(random.nextInt(4), 0, 5).forEach(name -> fields.put("f" + name, any(random, depth - 1)));
                yield new Value.Struct(fields);
            }
            case 14 -> new Value.Array(Collections.nCopies(random.nextInt(40), any(random, depth - 1)));
            default -> {
                Value array = new Value.Array(Stream.generate(() -> any(random, depth - 1))
                        .limit(random.nextInt(5))
                        .toList());
                yield number < 0 ? array : new Value.Cut(array);
            }
        };
    }

    @Test
    void moreSpansWithinEachOtherThanThereAreStreams() throws Exception {
        Path recording = survives(IntStream.range(0, 300)
                .mapToObj(i -> MadeSpan.syscall("futex", 10 + i, START + 1000 - i, START + 2000 + i, Map.of()))
                .toList());
        assertThat(recording.toFile().list()).hasSize(Layout.MOST_STREAMS + 1);
    }

    @Test
    void moreClassesThanAShortHeaderCanName() throws Exception {
        survives(IntStream.range(0, Layout.LONG_FORM + 5)
                .mapToObj(i -> MadeSpan.syscall("s" + i, 10, START + i, -1, Map.of()))
                .toList());
    }

    @Test
    void moreStacksThanAReaderKeeps() throws Exception {
        String padding = "x".repeat(100_000);
        int count = (int) (Layout.HEAVIEST_STACKS / padding.length() * 5 / 4);
        survives(IntStream.range(0, count)
                .mapToObj(i -> MadeSpan.syscall("read", 10, START + i, START + i, Map.of())
                        .with(Recordings.stack(i + padding, "main")))
                .toList());
    }

    @Test
    void aStackIsStoredOnceAndComesBackAsOneObject() throws Exception {
        List<Event> events = Recordings.read(survives(Recordings.writes(20_000)));
        Set<Stack> stacks = Collections.newSetFromMap(new IdentityHashMap<>());
        events.forEach(
                event -> stacks.add(((Event.Syscall) event).origin().stack().orElseThrow()));
        assertThat(stacks).hasSize(5);
    }
}
