package dev.dowse.export.otlp;

/** Chooses traces as {@code OTEL_TRACES_SAMPLER} says. It goes by a trace's id, so all hosts choose the same traces. */
record Sampler(boolean followsParent, double ratio) {
    /** The part of a trace's id that W3C's Trace Context has random. */
    private static final long RANDOM_BITS = (1L << 56) - 1;

    static Sampler of(OtelVariables variables) {
        String name = variables.choice(
                "OTEL_TRACES_SAMPLER",
                "parentbased_always_on",
                "parentbased_always_off",
                "parentbased_traceidratio",
                "always_on",
                "always_off",
                "traceidratio");
        return new Sampler(
                name.startsWith("parentbased"),
                name.endsWith("ratio") ? ratio(variables) : name.endsWith("on") ? 1 : 0);
    }

    private static double ratio(OtelVariables variables) {
        String name = "OTEL_TRACES_SAMPLER_ARG";
        String text = variables.text(name).orElse("1");
        if (text.matches("(\\d+\\.?\\d*|\\.\\d+)([eE]-?\\d+)?") && Double.parseDouble(text) <= 1) {
            return Double.parseDouble(text);
        }
        variables.ignore(name, "it is no number from 0 to 1; give one such as 0.25");
        return 1;
    }

    boolean takes(TraceSpan.Place place) {
        return place.isSampled()
                .filter(_ -> followsParent)
                .orElse((place.traceLow() & RANDOM_BITS) >= (long) ((1 - ratio) * (RANDOM_BITS + 1)));
    }
}
