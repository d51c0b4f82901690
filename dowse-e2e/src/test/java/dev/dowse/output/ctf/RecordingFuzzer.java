package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.Output;
import dev.dowse.Recording;
import dev.dowse.e2e.fuzz.Fuzzer;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.EventSink;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** A recording's files, with a mark between them. Checksums are made right again, as by someone who means harm. */
public final class RecordingFuzzer implements Fuzzer {
    private static final String MARK = "<next file>";
    private static final List<String> FILES = List.of(Layout.METADATA, "stream_0", "stream_1", "stream_2", "stream_3");
    private static final List<Function<OutputStream, Output>> FORMATS =
            List.of(Output::text, Output::json, Output::perfetto, Output::html, Output::pprof, Output::folded);

    /** A recording of events and a continuous profile for each format, which is chosen by the first byte. */
    @Override
    public List<byte[]> seeds() throws IOException {
        Path sample = Path.of(System.getProperty("checkout"), "dowse-core/src/test/resources/recordings/version-1");
        List<byte[]> seeds = new ArrayList<>();
        for (String files : List.of(joined(sample), continuousProfile())) {
            for (char format = 0; format < FORMATS.size(); format++) {
                seeds.add((format + files).getBytes(ISO_8859_1));
            }
        }
        return seeds;
    }

    private static String joined(Path piece) throws IOException {
        List<String> files = new ArrayList<>();
        for (String name : FILES) {
            files.add(Files.exists(piece.resolve(name)) ? Files.readString(piece.resolve(name), ISO_8859_1) : "");
        }
        return String.join(MARK, files);
    }

    private static String continuousProfile() throws IOException {
        Path path = Files.createTempDirectory("profile");
        Folder folder = new Folder(path, Folder.Existing.REPLACE, Optional.empty());
        Stack stack = new Stack(List.of(), Optional.of("not sampled"), List.of());
        Wait read = new Wait(Activity.SLEEPING, Optional.of("read"), Optional.of("/dev/tty"), Optional.empty());
        Workload pod = new Workload(
                Optional.of("a.scope"),
                Optional.of(new Workload.Container("app", "c0ffee", Optional.of("shop:1"), "containerd")),
                Optional.of(new Workload.Pod("shop", "cart", "uid")));
        List<ThreadProfile.Row> rows = List.of(
                new ThreadProfile.Row(Activity.SLEEPING, stack, read, Optional.empty(), 2, 700),
                new ThreadProfile.Row(Activity.RUNNING, stack, Wait.NONE, Optional.of("f"), 1, 300));
        ThreadProfile thread = new ThreadProfile(1, 1, "app", Optional.of("a title"), Optional.of(pod), 1, rows);
        Set<Description.Content> contents =
                Set.of(Description.Content.PROFILES, Description.Content.OFF_CPU, Description.Content.ON_CPU);
        try (RecordingSink sink =
                new RecordingSink(folder, Bounds.UNBOUNDED, new PieceSink.Trace(contents, _ -> {}, () -> 3000))) {
            sink.start(new EventSink.Start(1000, Instant.now(), 0));
            sink.event(new Event.Profile(1000, 2000, List.of(thread)));
            sink.event(new Event.Profile(2000, 3000, List.of(thread)));
            sink.end(sink.totals());
            return joined(path);
        } finally {
            folder.delete();
        }
    }

    @Override
    public boolean hasOffsets() {
        return true;
    }

    @Override
    public boolean accepts(byte[] input) throws Exception {
        if (input.length == 0) {
            return false;
        }
        Path folder = Files.createDirectories(Path.of("recording"));
        String[] files = new String(input, 1, input.length - 1, ISO_8859_1).split(MARK, -1);
        for (int i = 0; i < FILES.size(); i++) {
            byte[] bytes = i < files.length ? files[i].getBytes(ISO_8859_1) : new byte[0];
            Files.write(folder.resolve(FILES.get(i)), i == 0 ? bytes : resummed(bytes));
        }
        int format = (input[0] & 0xff) % FORMATS.size();
        Request.Builder request = Request.builder();
        if (format == 0 && !files[0].contains("profiles")) {
            request.nesting().summary(Request.Grouping.BY_THREAD, true);
        } else if (format >= 4) {
            request.profile();
        }
        try {
            Output output = FORMATS.get(format).apply(OutputStream.nullOutputStream());
            Recording.open(folder).writeTo(request.build(), output.withNotices(_ -> {}));
            return true;
        } catch (Recording.DamagedException | RequestException e) {
            return false;
        }
    }

    private static byte[] resummed(byte[] stream) {
        ByteBuffer all = Layout.allocate(stream.length).put(stream);
        for (int at = 0, size; at + Layout.PACKET_HEADER <= stream.length; at += size) {
            size = all.getInt(at + Layout.BITS_AT) / Byte.SIZE;
            if (size < Layout.PACKET_HEADER || size > stream.length - at) {
                break;
            }
            all.putInt(
                    at + Layout.CHECKSUM_AT,
                    Layout.checksum(Layout.allocate(size).put(stream, at, size), size));
        }
        return all.array();
    }
}
