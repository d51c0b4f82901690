package dev.dowse.event;

/** The types of {@link Event.Described}. Later releases add some. */
public enum EventType {
    FAULT("fault"),
    SIGNAL("signal"),
    FORK("fork"),
    EXEC("exec"),
    EXIT("exit"),
    OFF_CPU("offcpu"),
    SHORT_WAITS("short_waits"),
    SAMPLE("sample"),
    UNSAMPLED("unsampled"),
    STALL("stall"),
    REQUEST("request");

    private final String label;

    EventType(String label) {
        this.label = label;
    }

    /** What JSON gives as the {@code kind} of such an event. */
    public String label() {
        return label;
    }
}
