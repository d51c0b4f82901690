package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Selection;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Optional;

/** The syscalls and the probes from which requests are read. */
public final class RequestEvents {
    private RequestEvents() {}

    /** Checks the filters of requests, and adds their probes. False if no request is an event or to be stayed inside. */
    static boolean plan(Request request, List<EventSpec.Requests> events, boolean hasSyscalls, ProbePlanner planner) {
        Selection selection = request.selection();
        boolean hasPayloads = request.details().payloads();
        new RequestChoice(events, hasPayloads);
        if (new RequestChoice(selection.insideRequests(), hasPayloads).needsEnd()
                && (hasSyscalls || selection.hasProbes())) {
            throw new RequestException("syscalls and probes cannot wait for a request's status or duration; filter "
                    + Setting.INSIDE + " by its path or name, or take only waits, samples and requests");
        }
        if (events.isEmpty() && selection.insideRequests().isEmpty()) {
            return false;
        }
        if (probesTls(request)) {
            TlsProbes.addTo(planner);
        }
        if (!selection.insideRequests().isEmpty() && Timing.takesWaits(request)) {
            planner.subjects.goPrograms().forEach(program -> planner.addIfPossible(parksIn(program)));
        }
        return true;
    }

    /** The probes cost a busy server much more than the hooks do, so an overview has them only if it names requests. */
    public static boolean probesTls(Request request) {
        return !(request.mode() instanceof Mode.Top)
                || !request.selection().requests().isEmpty();
    }

    /** A probe that is never reported, and only brings along the site that sees goroutines park. */
    private static EventSpec.Probe parksIn(String program) {
        return new EventSpec.Probe(
                EventSpec.Probe.Kind.INSIDE, program, "runtime.main", List.of(), true, Optional.empty());
    }

    /** For each syscall's number, how it moves a socket's bytes, as a {@code socket_call}. */
    public static byte[] socketCalls() {
        byte[] calls = new byte[Abi.SOCKET_CALL_TABLE];
        for (SyscallTable.Entry entry : SyscallTable.get().entries()) {
            int number = entry.id() % Abi.COMPAT_BASE;
            if (number < Abi.SOCKET_SYSCALLS) {
                calls[entry.id() / Abi.COMPAT_BASE * Abi.SOCKET_SYSCALLS + number] = (byte) callOf(entry.name());
            }
        }
        return calls;
    }

    private static int callOf(String syscall) {
        int writes = syscall.contains("write") || syscall.startsWith("send") ? Abi.SOCKET_WRITES : 0;
        return switch (syscall) {
            case "read", "write" -> Abi.SOCKET_BUFFER | writes;
            case "recvfrom", "sendto" -> Abi.SOCKET_ADDRESSED | writes;
            case "readv", "writev", "preadv2", "pwritev2" -> Abi.SOCKET_VECTOR | writes;
            case "recvmsg", "sendmsg" -> Abi.SOCKET_MESSAGE | writes;
            case "recvmmsg", "recvmmsg_time64", "sendmmsg" -> Abi.SOCKET_MESSAGES | writes;
            case "sendfile", "sendfile64" -> Abi.SOCKET_FILE | writes;
            case "splice" -> Abi.SOCKET_SPLICE;
            case "shutdown" -> Abi.SOCKET_SHUTDOWN;
            case "close" -> Abi.SOCKET_CLOSE;
            case "socketcall" -> Abi.SOCKET_MULTIPLEXED;
            default -> Abi.SOCKET_NONE;
        };
    }
}
