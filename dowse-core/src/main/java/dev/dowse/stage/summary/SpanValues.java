package dev.dowse.stage.summary;

import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.event.Value;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The values of one span that a summary can name: its arguments, its result, and for a syscall what it was about. */
final class SpanValues implements Grouper.Values {
    private static final Pattern POSITIONAL = Pattern.compile("arg\\d");
    private static final Pattern INTERNET = Pattern.compile("(?:MPTCP|TCP|UDP|IP)(?:v6)?:\\[.*->(.*)]");
    private static final Pattern UNIX = Pattern.compile("(?s)UNIX-\\w+:\\[\\d+(?:->(\\d+))?(?:,(@?)\"(.*)\")?]");

    /** The name of each syscall's first path. */
    private static final Map<String, Optional<String>> PATHS = new ConcurrentHashMap<>();

    private final SpanView span;
    private final SequencedMap<String, Value> arguments;

    SpanValues(SpanView span) {
        this.span = span;
        this.arguments = ValueBuilder.fields(span::arguments).fields();
    }

    @Override
    public Optional<Value> carried(String text) {
        return Optional.ofNullable(arguments.get(text));
    }

    @Override
    public Optional<Value.Struct> context() {
        return Optional.ofNullable(span.context());
    }

    @Override
    public Optional<Value> named(String name, boolean countsFailure) {
        boolean isSyscall = span.kind() == SpanView.Kind.SYSCALL;
        SpanView.Failure failure = span.failure();
        return carried(name).or(() -> switch (name) {
            case "ret" -> failure != null && countsFailure ? Optional.of(new Value.Signed(-1)) : result();
            case "errno" ->
                Optional.ofNullable(failure)
                        .map(known -> new Value.Symbol(known.name().text()));
            case "duration" ->
                Optional.of(span.durationNanos())
                        .filter(nanos -> nanos != SpanView.UNKNOWN)
                        .map(Value.Signed::new);
            case "pid" -> Optional.of(new Value.Signed(span.pid()));
            case "tid" -> Optional.of(new Value.Signed(span.tid()));
            case "comm" -> Optional.of(new Value.Text(span.comm().text()));
            case "fd" -> descriptors().findFirst().map(Value.class::cast);
            case "path" -> isSyscall ? path().map(Value.Text::new) : Optional.empty();
            case "peer" -> isSyscall ? peer().map(Value.Text::new) : Optional.empty();
            default ->
                isSyscall && POSITIONAL.matcher(name).matches()
                        ? arguments.values().stream()
                                .skip(name.charAt("arg".length()) - '0')
                                .findFirst()
                        : Optional.empty();
        });
    }

    private Optional<Value> result() {
        boolean hasResult = span.kind() != SpanView.Kind.PROBE
                && span.unfinished() == null
                && span.failure() == null
                && span.hasResult();
        return hasResult ? Optional.of(ValueBuilder.value(span::result)) : Optional.empty();
    }

    /** Those among the arguments, and then that which is the result. */
    private Stream<Value.Descriptor> descriptors() {
        return Stream.concat(arguments.values().stream(), Stream.of(this).flatMap(_ -> result().stream()))
                .filter(Value.Descriptor.class::isInstance)
                .map(Value.Descriptor.class::cast);
    }

    /** The path that was given, after that of its folder's descriptor; or else what the first descriptor refers to. */
    private Optional<String> path() {
        Optional<String> given = PATHS.computeIfAbsent(span.name().text(), SpanValues::firstPathOf)
                .flatMap(this::carried)
                .flatMap(Value::asText)
                .filter(text -> !text.isEmpty());
        Optional<String> opened = arguments.values().stream()
                .flatMap(value -> value instanceof Value.Descriptor file ? file.refersTo().stream() : Stream.empty())
                .findFirst();
        return given.map(text -> text.startsWith("/")
                        ? text
                        : opened.map(folder -> folder + "/" + text).orElse(text))
                .or(() -> opened);
    }

    private static Optional<String> firstPathOf(String syscall) {
        SyscallTable table = SyscallTable.get();
        return table.entries().stream()
                .filter(entry -> entry.name().equals(syscall))
                .findFirst()
                .flatMap(entry -> table.signature(entry.id()).firstPath());
    }

    /** The other end of a connected socket; or else the address that the call has given or got. */
    private Optional<String> peer() {
        boolean isOwnAddress =
                Set.of("bind", "getsockname").contains(span.name().text());
        return descriptors()
                .flatMap(file -> file.refersTo().map(INTERNET::matcher).filter(Matcher::matches).stream())
                .map(connected -> connected.group(1))
                .findFirst()
                .or(() -> arguments.values().stream()
                        .filter(_ -> !isOwnAddress)
                        .flatMap(SpanValues::addressesIn)
                        .findFirst())
                .or(() -> descriptors()
                        .flatMap(file -> file.refersTo().map(UNIX::matcher).filter(Matcher::matches).stream())
                        .filter(socket -> socket.group(1) != null)
                        .map(socket -> socket.group(3) != null
                                ? socket.group(2) + socket.group(3)
                                : "UNIX:[" + socket.group(1) + "]")
                        .findFirst());
    }

    /** The addresses of sockets in a value, however deep in structures, each as {@code host:port} or a path. */
    private static Stream<String> addressesIn(Value value) {
        if (!(value instanceof Value.Struct struct)) {
            return Stream.empty();
        } else if (!struct.fields().containsKey("family")) {
            return struct.fields().values().stream().flatMap(SpanValues::addressesIn);
        }
        return struct
                .get("addr")
                .asText()
                .map(host -> (host.contains(":") ? "[" + host + "]" : host) + ":" + struct.get("port"))
                .or(() -> struct.get("path").asText())
                .or(() -> struct.get("abstract").asText().map("@"::concat))
                .stream();
    }
}
