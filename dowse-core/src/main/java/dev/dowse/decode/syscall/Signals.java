package dev.dowse.decode.syscall;

import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/** Signals by name, sets of them, wait statuses, and siginfo. */
public final class Signals {
    private static final Constants NAMES = Constants.named("signal");
    private static final Constants SENDER_CODES = Constants.named("si_code");
    private static final int SIGCHLD = 17;
    private static final int SI_KERNEL = 0x80;
    private static final int SI_TIMER = -2;
    private static final int SI_SIGIO = -5;
    private static final Set<String> FAULTS = Set.of("SIGILL", "SIGTRAP", "SIGBUS", "SIGFPE", "SIGSEGV");

    private static final Label SIGNO = new Label("si_signo");
    private static final Label CODE = new Label("si_code");
    private static final Label PID = new Label("si_pid");
    private static final Label UID = new Label("si_uid");
    private static final Label ADDRESS = new Label("si_addr");
    private static final Label STATUS = new Label("si_status");
    private static final Label EXITED = new Label("exited");
    private static final Label KILLED = new Label("killed");
    private static final Label DUMPED = new Label("dumped");
    private static final Label STOPPED = new Label("stopped");
    private static final Label CONTINUED = new Label("continued");

    private Signals() {}

    public static String name(int number) {
        String name = NAMES.nameOf(number);
        return name != null ? name : "SIG" + number;
    }

    public static OptionalInt numberOf(String name) {
        return IntStream.rangeClosed(1, Long.SIZE)
                .filter(number -> name(number).equals(name))
                .findFirst();
    }

    /** Writes as fields what a signal's code says that {@code detail}, the start of siginfo's union, holds. */
    public static void writeInfo(int number, int code, long detail, ValueSink out) {
        String signal = name(number);
        boolean fromSender = code <= 0 || code == SI_KERNEL;
        Constants codes = fromSender ? SENDER_CODES : Constants.find("si_code_" + signal);
        String codeName = codes == null ? null : codes.nameOf(code & 0xffffffffL);
        out.field(CODE);
        if (codeName == null) {
            out.signed(code);
        } else {
            out.symbol(codeName);
        }
        if (fromSender ? code != SI_KERNEL && code != SI_TIMER && code != SI_SIGIO : number == SIGCHLD) {
            out.field(PID);
            out.signed((int) detail);
            out.field(UID);
            out.unsigned(detail >>> 32);
        } else if (!fromSender && FAULTS.contains(signal)) {
            out.field(ADDRESS);
            out.pointer(detail);
        }
    }

    /**
     * A set of signals, as {@code SIGINT|SIGTERM}; a nearly full set is shown by what it lacks, as {@code
     * ~(SIGKILL|SIGSTOP)}.
     */
    record SignalSet(int size) implements Scalar {
        @Override
        public void write(long set, Invocation call, ValueSink out) {
            boolean inverted = Long.bitCount(set) > 2 * Long.SIZE / 3;
            StringBuilder text = call.text().append(inverted ? "~(" : "");
            int start = text.length();
            for (long rest = inverted ? ~set : set; rest != 0; rest &= rest - 1) {
                text.append(text.length() == start ? "" : "|").append(name(Long.numberOfTrailingZeros(rest) + 1));
            }
            out.symbol(set == 0 ? "0" : set == -1 ? "~0" : text.append(inverted ? ")" : ""));
        }
    }

    record WaitStatus(int size) implements Scalar {
        @Override
        public void write(long status, Invocation call, ValueSink out) {
            int low = (int) status & 0x7f;
            int high = (int) status >> 8 & 0xff;
            out.beginStruct();
            if (low == 0) {
                out.field(EXITED);
                out.signed(high);
            } else if (status == 0xffff) {
                out.field(CONTINUED);
                out.symbol("SIGCONT");
            } else {
                out.field(low == 0x7f ? STOPPED : (status & 0x80) != 0 ? DUMPED : KILLED);
                out.symbol(name(low == 0x7f ? high : low));
            }
            out.endStruct();
        }
    }

    /** A {@code siginfo_t}, as far as its field si_status. */
    record Info(int size) implements FixedLayout {
        @Override
        public void write(ByteBuffer data, int offset, Invocation call, ValueSink out) {
            int number = data.getInt(offset);
            int code = data.getInt(offset + 8);
            out.beginStruct();
            out.field(SIGNO);
            NAMES.write(number, call, out);
            if (number != 0) {
                writeInfo(number, code, data.getLong(offset + 16), out);
            }
            if (number == SIGCHLD && code > 0) {
                out.field(STATUS);
                (code == 1 ? Scalars.INT : NAMES).write(data.getInt(offset + 24), call, out);
            }
            out.endStruct();
        }
    }
}
