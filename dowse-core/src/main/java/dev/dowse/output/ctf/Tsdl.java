package dev.dowse.output.ctf;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The metadata's text, in CTF's description language. */
final class Tsdl {
    /** Trace Compass and babeltrace2 know a trace by this. */
    static final String SIGNATURE = "/* CTF 1.8 */";

    private static final long NANOS_IN_SECOND = 1_000_000_000;
    private static final Pattern NOT_IN_NAMES = Pattern.compile("\\W+");
    private static final Pattern NOT_IN_STRINGS = Pattern.compile("[\\p{Cc}\"\\\\]");

    /** A reader takes one underscore off a field's name, which keeps it from being a keyword, except for these. */
    private static final Set<String> KEYWORDS = Set.of("_Bool", "_Complex", "_Imaginary");

    private static final String DECLARATIONS = """
            typealias integer { size = 8; align = 8; signed = false; } := uint8_t;
            typealias integer { size = 16; align = 8; signed = false; } := uint16_t;
            typealias integer { size = 32; align = 8; signed = false; } := uint32_t;
            typealias integer { size = 64; align = 8; signed = false; } := uint64_t;
            typealias integer { size = 32; align = 8; signed = true; } := int32_t;
            typealias integer { size = 64; align = 8; signed = true; } := int64_t;
            typealias integer { size = 8; align = 8; signed = false; base = 16; } := hex8_t;
            typealias integer { size = 64; align = 8; signed = false; base = 16; } := hex64_t;
            typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := real_t;
            typealias enum : uint8_t { "false" = 0, "true" = 1 } := truth_t;
            typealias enum : uint8_t { "void" = 0 } := nothing_t;

            trace {
                major = 1;
                minor = 8;
                uuid = "$UUID";
                byte_order = le;
                packet.header := struct {
                    uint32_t magic;
                    uint8_t uuid[16];
                    uint32_t stream_id;
                };
            };

            env {
            $ENVIRONMENT};

            clock {
                name = "monotonic";
                description = "CLOCK_MONOTONIC";
                freq = 1000000000;
                offset_s = $SECONDS;
                offset = $NANOS;
                absolute = TRUE;
            };

            typealias integer { size = 32; align = 8; signed = false; map = clock.monotonic.value; } := time32_t;
            typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time64_t;

            stream {
                id = 0;
                packet.context := struct {
                    time64_t timestamp_begin;
                    time64_t timestamp_end;
                    uint32_t content_size;
                    uint32_t packet_size;
                    uint64_t events_discarded;
                } align(512);
                event.header := struct {
                    enum : uint16_t { compact = 0 ... 65534, extended = 65535 } id;
                    variant <id> {
                        struct { time32_t timestamp; } compact;
                        struct { uint32_t id; time64_t timestamp; } extended;
                    } v;
                };
                event.context := struct {
                    uint8_t _next_stream;
                    int32_t _pid;
                    int32_t _tid;
                    uint16_t _cpu_id;
                    string _procname;
                };
            };
            """;

    /** A field's type, and the length that follows its name if it is a sequence. */
    private record Declaration(String type, String name, String length) {
        @Override
        public String toString() {
            return type + " " + name + length + ";";
        }
    }

    private Tsdl() {}

    /** The values of {@code environment} are numbers and strings. */
    static String preamble(UUID uuid, long clockOffsetNanos, SequencedMap<String, Object> environment) {
        StringBuilder lines = new StringBuilder();
        environment.forEach((name, value) ->
                lines.append("    " + name + " = " + (value instanceof String text ? quoted(text) : value) + ";\n"));
        return SIGNATURE + "\n\n"
                + DECLARATIONS
                        .replace("$UUID", uuid.toString())
                        .replace("$SECONDS", Long.toString(Math.floorDiv(clockOffsetNanos, NANOS_IN_SECOND)))
                        .replace("$NANOS", Long.toString(Math.floorMod(clockOffsetNanos, NANOS_IN_SECOND)))
                        .replace("$ENVIRONMENT", lines);
    }

    static String of(EventClass type) {
        EventClass.Subject subject = type.subject();
        return "event {\n    name = " + quoted(ForeignNames.of(subject))
                + ";\n    id = " + type.id() + ";\n    stream_id = 0;\n"
                + (type.context().isEmpty() ? "" : "    context := " + struct(type.context()) + ";\n")
                + "    fields := "
                + struct(type.fields().stream()
                        .map(field -> ForeignNames.of(field, subject))
                        .toList()) + ";\n};\n";
    }

    private static String quoted(String text) {
        return '"' + NOT_IN_STRINGS.matcher(text).replaceAll("_") + '"';
    }

    private static String struct(List<Form.Member> members) {
        Set<String> taken = new HashSet<>(KEYWORDS);
        return braced(members.stream()
                .flatMap(member -> declare(member.name().text(), member.form(), taken).stream())
                .toList());
    }

    private static String braced(List<Declaration> declarations) {
        return declarations.stream().map(each -> each + " ").collect(Collectors.joining("", "struct { ", "}"));
    }

    /** One value can take several fields, so that its own keeps the name and the type that LTTng gives it. */
    private static List<Declaration> declare(String name, Form form, Set<String> taken) {
        List<Declaration> fields = new ArrayList<>();
        switch (form) {
            case Form.Struct(List<Form.Member> members) ->
                fields.add(field(members.isEmpty() ? "nothing_t" : struct(members), name, taken));
            case Form.Array(List<Form> elements, boolean _) -> fields.addAll(sequence(element(elements), name, taken));
            case Form.Simple.BYTES, Form.Simple.CUT_BYTES -> fields.addAll(sequence("hex8_t", name, taken));
            case Form.Simple.UNAVAILABLE -> fields.add(field("string", name + "_unavailable", taken));
            case Form.Simple simple -> fields.add(field(typeOf(simple), name, taken));
        }
        if (form == Form.Simple.NAMED_FD) {
            fields.add(field("string", name + "_path", taken));
        } else if (form == Form.Simple.CUT_TEXT
                || form == Form.Simple.CUT_BYTES
                || (form instanceof Form.Array array && array.cut())) {
            fields.add(field("uint8_t", name + "_cut", taken));
        }
        return fields;
    }

    private static String typeOf(Form.Simple form) {
        return switch (form) {
            case S32, FD, NAMED_FD -> "int32_t";
            case S64 -> "int64_t";
            case U32 -> "uint32_t";
            case U64 -> "uint64_t";
            case HEX, POINTER -> "hex64_t";
            case REAL -> "real_t";
            case TRUTH -> "truth_t";
            case NOTHING -> "nothing_t";
            default -> "string";
        };
    }

    private static Declaration field(String type, String wanted, Set<String> taken) {
        String base = "_" + NOT_IN_NAMES.matcher(wanted).replaceAll("_");
        String name = wanted.isEmpty() ? "_value" : base;
        for (int count = 2; !taken.add(name); count++) {
            name = base + "_" + count;
        }
        return new Declaration(type, name, "");
    }

    private static List<Declaration> sequence(String type, String name, Set<String> taken) {
        Declaration length = field("uint32_t", "_" + name + "_length", taken);
        return List.of(length, new Declaration(type, field(type, name, taken).name(), "[" + length.name() + "]"));
    }

    private static String element(List<Form> forms) {
        if (forms.size() < 2) {
            return forms.isEmpty() ? "nothing_t" : alone(forms.getFirst());
        }
        StringBuilder labels = new StringBuilder();
        StringBuilder options = new StringBuilder();
        for (int i = 0; i < forms.size(); i++) {
            labels.append(i == 0 ? "" : ", ").append("form" + i + " = " + i);
            options.append(alone(forms.get(i)) + " form" + i + "; ");
        }
        return "struct { enum : uint16_t { " + labels + " } _form; variant <_form> { " + options + "} _value; }";
    }

    private static String alone(Form form) {
        List<Declaration> fields = declare("value", form, new HashSet<>());
        return fields.size() == 1 && form != Form.Simple.UNAVAILABLE
                ? fields.getFirst().type()
                : braced(fields);
    }
}
