package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.ExecutedProgram;
import dev.dowse.decode.syscall.Signals;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.stream.ValueBuilder;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** Makes events from the records of forks, execs, exits and signals. */
final class ProcessRecords {
    private static final int SIGNAL_BITS = 0x7f;
    private static final int CORE_DUMPED = 0x80;

    private ProcessRecords() {}

    static Origin origin(ByteBuffer data, int at, WholeNames names) {
        return new Origin(
                data.getLong(at + Abi.Header.TIME),
                data.getInt(at + Abi.Header.PID),
                data.getInt(at + Abi.Header.TID),
                names.of(data, at).text(),
                data.getChar(at + Abi.Header.CPU));
    }

    static Event.Fork fork(Origin origin, ByteBuffer data, int at) {
        return new Event.Fork(origin, data.getInt(at + Abi.Life.OTHER));
    }

    static ExecutedProgram program(ByteBuffer data, int at, int length) {
        Chunks chunks = new Chunks();
        chunks.add(data, at + Abi.Life.BYTES, at + length);
        return ExecutedProgram.read(chunks, data.getLong(at + Abi.Life.AMOUNT));
    }

    static Event.Exec exec(Origin origin, ByteBuffer data, int at, ExecutedProgram program) {
        return new Event.Exec(
                origin,
                ValueBuilder.value(out -> out.bytes(program.filename(), 0, program.filename().length, false)),
                ValueBuilder.value(program::writeArguments));
    }

    static Event.Exit exit(Origin origin, ByteBuffer data, int at) {
        int status = data.getInt(at + Abi.Life.STATUS);
        int signal = status & SIGNAL_BITS;
        return new Event.Exit(
                origin,
                signal == 0 ? OptionalInt.of(status >> 8 & 0xff) : OptionalInt.empty(),
                signal == 0 ? Optional.empty() : Optional.of(Signals.name(signal)),
                (status & CORE_DUMPED) != 0,
                data.getLong(at + Abi.Life.AMOUNT));
    }

    static Event.Signal signal(Origin origin, ByteBuffer data, int at) {
        int number = data.getInt(at + Abi.SignalRecord.NUMBER);
        int code = data.getInt(at + Abi.SignalRecord.CODE);
        long detail = data.getLong(at + Abi.SignalRecord.DETAIL);
        return new Event.Signal(
                origin, Signals.name(number), ValueBuilder.fields(out -> Signals.writeInfo(number, code, detail, out)));
    }

    static Event.Lost gap(ByteBuffer data, int at) {
        String cause =
                switch (data.getInt(at + Abi.Life.STATUS)) {
                    case Abi.UNBOUND_AFTER_EXEC -> "one of its other threads called exec";
                    case Abi.UNBOUND_AFTER_LOAD -> "it ran a file before that file's markers were placed";
                    default -> "the thread that they were bound to ended";
                };
        return new Event.Lost(
                "the probes in process " + data.getInt(at + Abi.Header.PID) + " were off for a moment, because "
                        + cause,
                OptionalLong.empty());
    }
}
