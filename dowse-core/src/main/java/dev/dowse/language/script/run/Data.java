package dev.dowse.language.script.run;

import com.google.protobuf.ByteString;
import dev.dowse.decode.wire.IpAddresses;
import dev.dowse.event.stream.EventSink;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.NameTable;
import dev.dowse.language.script.model.Payload;
import dev.dowse.language.script.model.Timeform;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.sys.Users;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** Reads values by their kinds. */
final class Data {
    /** How far the frames of a stack are indented. */
    static final int IN_KEY = 4;

    static final int IN_VALUE = 8;

    /** A time above this is counted from 1970, since no machine has been up for 31 years. */
    private static final long LONGEST_UPTIME = 1_000_000_000_000_000_000L;

    private static final String UNIFIED = "unified";

    final CodeNames names = new CodeNames();

    private EventSink.Start start = new EventSink.Start(0, Instant.EPOCH, 0);

    private final UnaryOperator<ByteString> taming;
    private final ByteString trailer;
    private final Map<Integer, String> users = new HashMap<>();
    private final Map<Long, Optional<String>> cgroups = new HashMap<>();

    /** {@code taming} is applied to the text that a target can choose, and {@code trailer} follows one that is cut. */
    Data(UnaryOperator<ByteString> taming, String trailer) {
        this.trailer = ByteString.copyFromUtf8(trailer);
        this.taming = taming;
    }

    void startedAt(EventSink.Start time) {
        start = time;
    }

    ByteString time(Timeform form, long nanos) {
        Instant time = nanos > LONGEST_UPTIME
                ? Instant.EPOCH.plusNanos(nanos)
                : start.wallTime().plusNanos(nanos - start.timeNanos());
        return form.show(time.atZone(ZoneId.systemDefault()));
    }

    /** Reads the values of an action's record. */
    List<Datum> read(Payload payload, ByteBuffer record, int from) {
        List<Datum> values = new ArrayList<>(payload.kinds().size());
        int fixed = from;
        int failure = from + payload.failures();
        int appended = from + payload.texts();
        for (ValueKind kind : payload.kinds()) {
            boolean hasFailed = payload.hasFailures() && record.getLong(failure) != 0;
            failure += Long.BYTES;
            if (Payload.isAppended(kind)) {
                ValueKind.Text text = (ValueKind.Text) kind;
                int length = lengthAt(record, appended, text.limit());
                values.add(hasFailed ? new Datum.Unavailable() : appended(record, appended, length, text.isOwn()));
                appended += length + Payload.AFTER_TEXT;
            } else {
                values.add(hasFailed ? new Datum.Unavailable() : read(kind, record, fixed, IN_VALUE));
                fixed += kind.size();
            }
        }
        return values;
    }

    /** Reads a record that has only appended strings of the target's. */
    List<Datum> texts(ByteBuffer record, int from, int size) {
        List<Datum> texts = new ArrayList<>();
        for (int at = from, length; at < from + size; at += length + Payload.AFTER_TEXT) {
            length = lengthAt(record, at, from + size - at);
            texts.add(appended(record, at, length, false));
        }
        return texts;
    }

    private Datum appended(ByteBuffer record, int at, int length, boolean isOwn) {
        ByteString text = isOwn ? bytes(record, at, length) : taming.apply(bytes(record, at, length));
        return new Datum.Text(record.get(at + length + 1) == 0 ? text : text.concat(trailer), 0);
    }

    List<Datum> read(List<ValueKind> kinds, ByteBuffer data, int from, int indent) {
        List<Datum> values = new ArrayList<>(kinds.size());
        int at = from;
        for (ValueKind kind : kinds) {
            values.add(read(kind, data, at, indent));
            at += kind.size();
        }
        return values;
    }

    Datum read(ValueKind kind, ByteBuffer data, int at, int indent) {
        long word = data.getLong(at);
        int rest = at + Long.BYTES;
        return switch (kind) {
            case ValueKind.Whole(Type type) -> new Datum.Whole(word, type);
            case ValueKind.Text text -> {
                ByteString bytes = bytes(data, at, lengthAt(data, at, text.limit()));
                yield text.isOwn() ? new Datum.Text(bytes, 0) : foreign(bytes, 0);
            }
            case ValueKind.Buffer(int limit) -> new Datum.Bytes(bytes(data, rest, Math.clamp(word, 0, limit)));
            case ValueKind.Tuple(List<ValueKind> parts, List<String> fields) ->
                fields.isEmpty()
                        ? new Datum.Sequence(read(parts, data, at, indent), false)
                        : Datum.Fields.of(fields, read(parts, data, at, indent));
            case ValueKind.Copy copy ->
                copy.isByAddress() ? new Datum.Whole(word, copy.type().pointer()) : copied(copy.type(), data, at);
            case ValueKind.Named(NameTable table) -> new Datum.Text(table.nameOf(word), 0);
            case ValueKind.UserName _ ->
                new Datum.Text(
                        users.computeIfAbsent(
                                (int) word, uid -> Users.nameOf(uid).orElse(Integer.toUnsignedString(uid))),
                        0);
            case ValueKind.CgroupPath(String hierarchies) ->
                foreign(ByteString.copyFromUtf8(cgroup(word, hierarchies)), word);
            case ValueKind.MacAddress _ ->
                new Datum.Text(
                        HexFormat.ofDelimiter(":")
                                .withUpperCase()
                                .formatHex(bytes(data, at, ValueKind.MacAddress.BYTES)
                                        .toByteArray()),
                        0);
            case ValueKind.Frames frames -> new Datum.Text(names.stack(word, frames, indent, taming), 0);
            case ValueKind.Symbol(boolean isInUserCode) ->
                isInUserCode
                        ? foreign(ByteString.copyFromUtf8(names.function(data.getLong(rest), word)), data.getLong(rest))
                        : new Datum.Text(names.kernelFunction(word), word);
            case ValueKind.Moment(Timeform form) -> new Datum.Text(time(form, word), word);
            case ValueKind.IpAddress _ -> new Datum.Text(address(word, data, rest), word);
        };
    }

    /** Reads a part of a structure or an array. */
    private Datum copied(Type type, ByteBuffer data, int at) {
        return switch (type) {
            case Type.Array array
            when array.element().isCharacter() -> foreign(bytes(data, at, lengthAt(data, at, (int) array.size())), 0);
            case Type.Array(String _, Type element, long count) ->
                new Datum.Sequence(
                        LongStream.range(0, count)
                                .mapToObj(i -> copied(element, data, at + (int) (i * element.size())))
                                .toList(),
                        true);
            case Type.Struct struct ->
                Datum.Fields.of(
                        struct.members().stream().map(Type.Member::name).toList(),
                        struct.members().stream()
                                .map(member -> member.bits() == 0
                                        ? copied(member.type(), data, at + (int) (member.bitOffset() / Byte.SIZE))
                                        : number(
                                                member.type(),
                                                data,
                                                at * (long) Byte.SIZE + member.bitOffset(),
                                                member.bits()))
                                .toList());
            case Type.Real(String _, long size)
            when size == Double.BYTES -> new Datum.Text(Double.toString(data.getDouble(at)), 0);
            case Type.Real(String _, long size)
            when size == Float.BYTES -> new Datum.Text(Float.toString(data.getFloat(at)), 0);
            default ->
                type.isScalar()
                        ? number(type, data, at * (long) Byte.SIZE, (int) type.size() * Byte.SIZE)
                        : new Datum.Bytes(bytes(data, at, (int) type.size()));
        };
    }

    private static Datum number(Type type, ByteBuffer data, long firstBit, int bits) {
        long value = 0;
        for (long bit = firstBit; bit < firstBit + bits; bit++) {
            value = (value >>> 1)
                    | ((long) (data.get((int) (bit / Byte.SIZE)) >> (bit % Byte.SIZE)) << (Long.SIZE - 1));
        }
        return new Datum.Whole(type.signed() ? value >> (Long.SIZE - bits) : value >>> (Long.SIZE - bits), type);
    }

    /** A cgroup's id is that of its folder in version 2, so no other hierarchy is looked in. */
    private String cgroup(long id, String hierarchies) {
        if (!cgroups.containsKey(id)) {
            Cgroups.all().forEach(cgroup -> cgroups.put(cgroup.id(), Optional.of(cgroup.path())));
        }
        return cgroups.computeIfAbsent(id, _ -> Optional.empty())
                .filter(_ -> FileSystems.getDefault()
                        .getPathMatcher("glob:" + hierarchies.replaceAll("[^\\w*]", "_"))
                        .matches(Path.of(UNIFIED)))
                .map(path -> UNIFIED + ":" + path)
                .orElse("");
    }

    private Datum foreign(ByteString text, long origin) {
        return new Datum.Text(taming.apply(text), origin);
    }

    private static String address(long family, ByteBuffer data, int at) {
        StringBuilder text = new StringBuilder();
        return family == ValueKind.IpAddress.IPV4
                ? IpAddresses.appendV4(data, at, text).toString()
                : family == ValueKind.IpAddress.IPV6
                        ? IpAddresses.appendV6(data, at, text).toString()
                        : "";
    }

    private static int lengthAt(ByteBuffer data, int at, int limit) {
        int length = 0;
        while (length < limit && data.get(at + length) != 0) {
            length++;
        }
        return length;
    }

    private static ByteString bytes(ByteBuffer data, int at, int length) {
        return ByteString.copyFrom(data.slice(at, length));
    }

    /** Whether the values can be read; false if one of them has an id whose record is still on its way. */
    boolean canRead(List<ValueKind> kinds, ByteBuffer data, int from) {
        int at = from;
        for (ValueKind kind : kinds) {
            boolean hasId = kind instanceof ValueKind.Frames || kind.equals(new ValueKind.Symbol(true));
            if (hasId ? !names.knows(data.getLong(at + kind.size() - Long.BYTES)) : !canRead(kind.parts(), data, at)) {
                return false;
            }
            at += kind.size();
        }
        return true;
    }
}
