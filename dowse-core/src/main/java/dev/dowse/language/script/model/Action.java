package dev.dowse.language.script.model;

import com.google.protobuf.ByteString;

/** What a record asks of the tracer, and so what it holds. */
public sealed interface Action {
    record Printf(Template template, Payload values) implements Action {}

    /** Shows the file whose path is formatted so. */
    record Cat(Template template, Payload values) implements Action {}

    /** A warnf() or an errorf(), at a place in the script. */
    record Report(int at, boolean isError, Template template, Payload values) implements Action {}

    record Print(Payload value) implements Action {}

    record Time(Timeform form) implements Action {}

    /**
     * A join(), whose record holds as many long strings as there were. With {@code isPartial}, some of them could not be
     * read.
     */
    record Join(ByteString separator, boolean isPartial) implements Action {}

    /** Keys and values in turn, for the {@link PrintMap} that follows. */
    record Entries(ScriptMap map) implements Action {}

    /**
     * Prints a map. Its record holds the map's generation, as those of the next two actions do, and may then hold
     * whether all its {@link Entries} were sent.
     *
     * @param top 0 for all entries
     */
    record PrintMap(ScriptMap map, long top, long divisor) implements Action {}

    record Clear(ScriptMap map) implements Action {}

    record Zero(ScriptMap map) implements Action {}

    /**
     * A key, then a number to aggregate. The BPF programs cannot tell which entry a stack that they have copied belongs
     * to.
     */
    record Update(ScriptMap map) implements Action {}
}
