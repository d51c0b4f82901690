package dev.dowse.event.stream;

import org.jspecify.annotations.Nullable;

/** Receives values piece by piece. What is passed in is only valid during the call. */
public interface ValueSink {
    /** Names the next value, inside a structure or an argument list. */
    void field(Label name);

    void signed(long value);

    void unsigned(long value);

    /** Takes a number whose type is not known, or that reads best in hexadecimal when large. */
    void register(long value);

    void real(double value);

    void truth(boolean value);

    /** Takes the result of a function that has none. */
    void nothing();

    void pointer(long address);

    /** Takes the names of constants, which must be ASCII. */
    void symbol(CharSequence name);

    /** Takes text or other bytes; {@code cut} if there were more. */
    void bytes(byte[] data, int offset, int length, boolean cut);

    void descriptor(int number, @Nullable Label refersTo);

    void beginStruct();

    void endStruct();

    /** Begins an array; {@code cut} if there were more elements than will follow. */
    void beginArray(boolean cut);

    void endArray(boolean cut);

    void unavailable(String reason);
}
