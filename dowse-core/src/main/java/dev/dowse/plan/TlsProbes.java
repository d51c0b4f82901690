package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Exports;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.request.EventSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The probes that see the plaintext of TLS: in OpenSSL and BoringSSL, which have one interface, and in Go. */
public final class TlsProbes {
    /** By {@code tls_role}: the name of a probe's first value, which says what its function does. */
    private static final List<String> FIRST_VALUES =
            List.of("", "@reader", "@writer", "@freed", "@go reader", "@go writer");

    /** These load OpenSSL only when a module asks for it. */
    private static final Pattern INTERPRETER = Pattern.compile("(python|ruby|php|perl)[^/]*");

    private static final String COUNT = "(int)$ret";
    private static final String STORED_COUNT = "(int)$ret == 1 ? *(uint64 *)arg3 : 0";

    private record Use(String function, int role, String buffer, String count) {
        EventSpec.Probe in(String object) {
            List<EventSpec.Probe.Argument> values = new ArrayList<>();
            values.add(new EventSpec.Probe.Argument(FIRST_VALUES.get(role), role == Abi.TLS_GO_READ ? "0" : "arg0"));
            if (!buffer.isEmpty()) {
                values.add(new EventSpec.Probe.Argument("@buffer", buffer));
            }
            if (!count.isEmpty()) {
                values.add(new EventSpec.Probe.Argument("@count", count));
            }
            EventSpec.Probe.Kind kind = buffer.isEmpty() ? EventSpec.Probe.Kind.UPROBE : EventSpec.Probe.Kind.URETPROBE;
            return new EventSpec.Probe(kind, object, function, values, false, Optional.empty());
        }
    }

    private static final List<Use> OF_OPENSSL = List.of(
            new Use("SSL_read", Abi.TLS_READ, "arg1", COUNT),
            new Use("SSL_read_ex", Abi.TLS_READ, "arg1", STORED_COUNT),
            new Use("SSL_write", Abi.TLS_WRITE, "arg1", COUNT),
            new Use("SSL_write_ex", Abi.TLS_WRITE, "arg1", STORED_COUNT),
            new Use("SSL_sendfile", Abi.TLS_WRITE, "0", "$ret"),
            new Use("SSL_free", Abi.TLS_FREE, "", ""));

    private static final List<Use> OF_GO = List.of(
            new Use("crypto/tls.(*Conn).Read", Abi.TLS_GO_READ, "", ""),
            new Use("crypto/tls.(*Conn).Write", Abi.TLS_GO_WRITE, "arg1", ""),
            new Use("crypto/tls.(*Conn).Close", Abi.TLS_FREE, "", ""));

    private TlsProbes() {}

    /** What one of these probes' functions does, as a {@code tls_role}; 0 for any other probe. */
    public static int roleOf(Probe probe) {
        return probe.evaluation().values().stream()
                .findFirst()
                .map(first -> roleOf(first.name().text()))
                .orElse(Abi.TLS_NONE);
    }

    static int roleOf(EventSpec.Probe spec) {
        return spec.arguments().isEmpty()
                ? Abi.TLS_NONE
                : roleOf(spec.arguments().getFirst().name());
    }

    private static int roleOf(String firstValue) {
        return Math.max(Abi.TLS_NONE, FIRST_VALUES.indexOf(firstValue));
    }

    /** A file that cannot be probed is passed over, since its connections are counted as unread. */
    static void addTo(ProbePlanner planner) {
        OF_OPENSSL.forEach(use -> planner.expect(use.in("libssl")));
        List<ObjectFinder.Found> files = new ArrayList<>(planner.subjects.startingFiles());
        files.addAll(planner.subjects.loadedOnDemand("libssl", INTERPRETER.asMatchPredicate()));
        for (ObjectFinder.Found file : files.stream().distinct().toList()) {
            usesOf(file).forEach(use -> planner.addIfPossible(use.in(file.name())));
        }
    }

    private static List<Use> usesOf(ObjectFinder.Found file) {
        try (ElfFile elf = ElfFile.open(file.path(), file.name())) {
            if (elf.isGo()) {
                return OF_GO;
            }
            // A library's own symbols are many, so they are searched only if its name tells of a runtime.
            if (file.name().contains(".so")
                    && !new Exports(elf).has("SSL_read")
                    && !file.name().contains("python")) {
                return List.of();
            }
            Set<String> defined = elf.functions().holding("SSL_").stream()
                    .map(FunctionSymbol::name)
                    .collect(Collectors.toSet());
            return OF_OPENSSL.stream()
                    .filter(use -> defined.contains(use.function))
                    .toList();
        } catch (BinaryException e) {
            // A process can map code from a file that is no ELF file.
            return List.of();
        }
    }
}
