package dev.dowse.export.otlp;

import static java.util.Objects.requireNonNullElse;

import dev.dowse.event.Value;
import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Resource;
import dev.dowse.output.ProtoMessage;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Consumer;

/** What the requests of all signals have around their items, with the same field numbers: a resource and a scope. */
final class Envelope {
    static final String VERSION = requireNonNullElse(Envelope.class.getPackage().getImplementationVersion(), "unknown");

    /** The field of a scope that has its spans, metrics or profiles. */
    static final int ITEM = 2;

    private static final int BY_RESOURCE = 1;
    private static final int RESOURCE = 1;
    private static final int BY_SCOPE = 2;
    private static final int RESOURCE_ATTRIBUTE = 1;
    private static final int SCOPE = 1;
    private static final int SCOPE_NAME = 1;
    private static final int SCOPE_VERSION = 2;

    private static final int KEY = 1;
    private static final int VALUE = 2;
    private static final int TEXT = 1;
    private static final int INTEGER = 3;

    private Envelope() {}

    /** Adds a resource to a request. {@code items} is given the scope, to which it adds each {@link #ITEM}. */
    static void add(ProtoMessage request, Resource resource, Consumer<ProtoMessage> items) {
        ProtoMessage outer = request.begin(BY_RESOURCE);
        attributes(outer.begin(RESOURCE), RESOURCE_ATTRIBUTE, resource.attributes())
                .end();
        ProtoMessage scope = outer.begin(BY_SCOPE);
        scope.begin(SCOPE)
                .text(SCOPE_NAME, "dowse")
                .text(SCOPE_VERSION, VERSION)
                .end();
        items.accept(scope);
        scope.end().end();
    }

    static ProtoMessage attributes(ProtoMessage message, int field, Attributes attributes) {
        attributes.forEach((key, value) ->
                valueOfPair(message.begin(field).text(KEY, key), value).end());
        return message;
    }

    /** Adds the value to a message that has its key. */
    static ProtoMessage valueOfPair(ProtoMessage pair, Value value) {
        ProtoMessage any = pair.begin(VALUE);
        return (value instanceof Value.Signed(long number)
                        ? any.number(INTEGER, number)
                        : any.text(TEXT, Attributes.textOf(value)))
                .end();
    }

    static long unixNanos(Instant time) {
        return ChronoUnit.NANOS.between(Instant.EPOCH, time);
    }
}
