package dev.dowse.output.json;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import java.io.IOException;

/** Writes the fields of waits and of a profile's rows. */
record JsonProfiles(JsonGenerator json, JsonValues values, JsonStacks stacks) {

    void writeWait(Wait cause) throws IOException {
        json.writeStringField("state", cause.state().label());
        writeCause(cause);
    }

    void writeThread(ThreadProfile thread) throws IOException {
        if (thread.tid() != 0) {
            json.writeNumberField("pid", thread.pid());
            json.writeNumberField("tid", thread.tid());
        } else {
            json.writeNumberField("threads", thread.threads());
        }
        json.writeStringField("comm", thread.comm());
        values.optional("title", thread.title());
    }

    void writeTimes(ThreadProfile thread, Event.Profile profile) throws IOException {
        for (Activity activity : Activity.values()) {
            json.writeNumberField(activity.label() + "_ns", thread.nanos(activity));
        }
        json.writeNumberField("from_ns", profile.startNanos());
        json.writeNumberField("to_ns", profile.endNanos());
    }

    void writeRow(ThreadProfile.Row row) throws IOException {
        json.writeStringField("state", row.activity().label());
        json.writeNumberField("count", row.count());
        json.writeNumberField("total_ns", row.nanos());
        writeCause(row.cause());
        values.optional("inside", row.inside());
        stacks.write(row.stack(), json);
    }

    private void writeCause(Wait cause) throws IOException {
        values.optional("syscall", cause.syscall());
        values.optional("awaited", cause.awaited());
        values.optional("variable", cause.variable().map(Wait.Variable::label));
        Wait.Waker waker = cause.waker().orElse(null);
        if (waker == null) {
            return;
        }
        json.writeObjectFieldStart("waker");
        if (waker.isInterrupt()) {
            json.writeBooleanField("interrupt", true);
        } else {
            json.writeNumberField("pid", waker.pid());
            json.writeNumberField("tid", waker.tid());
            json.writeStringField("comm", waker.comm());
        }
        if (waker.stack().isPresent()) {
            stacks.write(waker.stack().get(), json);
        }
        json.writeEndObject();
    }
}
