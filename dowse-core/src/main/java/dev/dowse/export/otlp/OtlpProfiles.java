package dev.dowse.export.otlp;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Resource;
import dev.dowse.output.ProtoMessage;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Queues a service's profile of one interval as a request of its own: one profile on the CPU, and one off it. */
public final class OtlpProfiles {
    private static final int DICTIONARY = 2;
    private static final int SAMPLE_TYPE = 1;
    private static final int SAMPLE = 2;
    private static final int TIME = 3;
    private static final int DURATION = 4;
    private static final int TYPE_NAME = 1;
    private static final int TYPE_UNIT = 2;
    private static final int SAMPLE_STACK = 1;
    private static final int SAMPLE_ATTRIBUTE = 2;
    private static final int SAMPLE_VALUE = 4;

    private record Sample(int stack, List<Integer> attributes) {}

    private final Outbox outbox;

    OtlpProfiles(Outbox outbox) {
        this.outbox = outbox;
    }

    /** {@code toUnixNanos} is what has to be added to the profile's times. */
    public void send(Resource resource, Event.Profile profile, long toUnixNanos) {
        ProfileDictionary dictionary = new ProfileDictionary();
        Map<String, Map<Sample, Long>> byType = samplesOf(profile, dictionary);
        if (byType.isEmpty()) {
            return;
        }
        ProtoMessage request = new ProtoMessage();
        Envelope.add(
                request,
                resource,
                scope -> byType.forEach((type, samples) -> {
                    ProtoMessage out = scope.begin(Envelope.ITEM)
                            .fixed(TIME, profile.startNanos() + toUnixNanos)
                            .number(DURATION, profile.endNanos() - profile.startNanos());
                    out.begin(SAMPLE_TYPE)
                            .number(TYPE_NAME, dictionary.string(type))
                            .number(TYPE_UNIT, dictionary.string("nanoseconds"))
                            .end();
                    samples.forEach((sample, nanos) -> {
                        ProtoMessage one = out.begin(SAMPLE).number(SAMPLE_STACK, sample.stack);
                        sample.attributes.forEach(index -> one.number(SAMPLE_ATTRIBUTE, index));
                        one.number(SAMPLE_VALUE, nanos).end();
                    });
                    out.end();
                }));
        request.message(DICTIONARY, dictionary.finish());
        outbox.add(new Outbox.Item(Optional.empty(), request.drain(), byType.size()));
    }

    /** A process's title and what a wait was for stay behind, since a title or a path can hold a secret. */
    private static Map<String, Map<Sample, Long>> samplesOf(Event.Profile profile, ProfileDictionary dictionary) {
        Map<String, Map<Sample, Long>> byType = new TreeMap<>();
        IdentityHashMap<Stack, Integer> stacks = new IdentityHashMap<>();
        for (ThreadProfile thread : profile.threads()) {
            for (ThreadProfile.Row row : thread.rows()) {
                Attributes attributes = new Attributes()
                        .with("thread.name", thread.comm())
                        .with("thread.state", row.activity().label())
                        .with("syscall", row.cause().syscall())
                        .with("dowse.inside", row.inside());
                if (thread.tid() != 0) {
                    attributes.with("process.pid", thread.pid()).with("thread.id", thread.tid());
                }
                Sample sample = new Sample(
                        stacks.computeIfAbsent(row.stack(), dictionary::stack), dictionary.attributes(attributes));
                byType.computeIfAbsent(
                                row.activity() == Activity.RUNNING ? "cpu" : "off_cpu", _ -> new LinkedHashMap<>())
                        .merge(sample, row.nanos(), Long::sum);
            }
        }
        return byType;
    }
}
