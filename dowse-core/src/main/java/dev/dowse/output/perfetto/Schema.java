package dev.dowse.output.perfetto;

/** The numbers of the fields and constants that are used, from Perfetto's {@code protos/perfetto/trace}. */
final class Schema {
    static final int TRACE_PACKET = 1;

    static final int PACKET_CLOCK_SNAPSHOT = 6;
    static final int PACKET_TIMESTAMP = 8;
    static final int PACKET_SEQUENCE = 10;
    static final int PACKET_TRACK_EVENT = 11;
    static final int PACKET_INTERNED_DATA = 12;
    static final int PACKET_SEQUENCE_FLAGS = 13;
    static final int PACKET_DEFAULTS = 59;
    static final int PACKET_TRACK_DESCRIPTOR = 60;
    static final int SEQUENCE_STATE_CLEARED = 1;
    static final int SEQUENCE_NEEDS_STATE = 2;
    static final int DEFAULTS_CLOCK = 58;

    static final int SNAPSHOT_CLOCK = 1;
    static final int SNAPSHOT_PRIMARY_CLOCK = 2;
    static final int CLOCK_ID = 1;
    static final int CLOCK_TIMESTAMP = 2;
    static final int CLOCK_REALTIME = 1;
    static final int CLOCK_MONOTONIC = 3;

    static final int TRACK_UUID = 1;
    static final int TRACK_NAME = 2;
    static final int TRACK_PROCESS = 3;
    static final int TRACK_THREAD = 4;
    static final int TRACK_PARENT = 5;
    static final int PROCESS_PID = 1;
    static final int PROCESS_NAME = 6;
    static final int THREAD_PID = 1;
    static final int THREAD_TID = 2;
    static final int THREAD_NAME = 5;

    static final int EVENT_CATEGORY_IID = 3;
    static final int EVENT_ANNOTATION = 4;
    static final int EVENT_TYPE = 9;
    static final int EVENT_NAME_IID = 10;
    static final int EVENT_TRACK = 11;
    static final int EVENT_FLOW = 47;
    static final int EVENT_TERMINATING_FLOW = 48;
    static final int TYPE_SLICE_BEGIN = 1;
    static final int TYPE_SLICE_END = 2;
    static final int TYPE_INSTANT = 3;

    static final int ANNOTATION_NAME_IID = 1;
    static final int ANNOTATION_BOOL = 2;
    static final int ANNOTATION_UINT = 3;
    static final int ANNOTATION_INT = 4;
    static final int ANNOTATION_DOUBLE = 5;
    static final int ANNOTATION_STRING = 6;
    static final int ANNOTATION_POINTER = 7;
    static final int ANNOTATION_ENTRY = 11;
    static final int ANNOTATION_ELEMENT = 12;
    static final int ANNOTATION_STRING_IID = 17;

    static final int INTERNED_CATEGORY = 1;
    static final int INTERNED_EVENT_NAME = 2;
    static final int INTERNED_ANNOTATION_NAME = 3;
    static final int INTERNED_ANNOTATION_STRING = 29;
    static final int INTERNED_IID = 1;
    static final int INTERNED_TEXT = 2;

    private Schema() {}
}
