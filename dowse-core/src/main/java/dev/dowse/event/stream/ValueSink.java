package dev.dowse.event.stream;

import org.jspecify.annotations.Nullable;

/** Receives values piece by piece. What is passed in is only valid during the call. */
public interface ValueSink {
    /** Names the next value, inside a structure or an argument list. */
    void field(Label name);

    void signed(long value);

    void unsigned(long value);

    /** A number whose type is not known, or that reads best in hexadecimal when large. */
    void register(long value);

    void real(double value);

    void truth(boolean value);

    /** The result of a function that has none. */
    void nothing();

    void pointer(long address);

    /** ASCII only. */
    void symbol(CharSequence name);

    /** Text or other bytes; {@code cut} if there were more. */
    void bytes(byte[] data, int offset, int length, boolean cut);

    void descriptor(int number, @Nullable Label refersTo);

    void beginStruct();

    void endStruct();

    /** {@code cut} if there were more elements than will follow. */
    void beginArray(boolean cut);

    void endArray(boolean cut);

    void unavailable(String reason);
}
