package dev.dowse.output.ctf;

import dev.dowse.event.stream.Label;
import java.util.regex.Pattern;

/** What other readers are told that events and fields are called: as LTTng calls them, where it has them. */
final class ForeignNames {
    /** An object that is no path is a tracepoint's subsystem, or for a kprobe the kernel. */
    private static final Pattern IN_KERNEL = Pattern.compile("[\\w-]+");

    private ForeignNames() {}

    static String of(EventClass.Subject subject) {
        if (subject.isNamed()) {
            return subject.kind() == ClassKind.RETURN
                    ? subject.name().text()
                    : subject.kind().eventName(subject.name().text());
        }
        return subject.kind().eventName(prefix(subject) + subject.name());
    }

    private static String prefix(EventClass.Subject subject) {
        Label object = subject.object();
        if (object == null || object.text().equals("kernel")) {
            return "";
        }
        if (!IN_KERNEL.matcher(object.text()).matches()) {
            return object.shortName() + ":";
        }
        return subject.name().text().startsWith(object + "_") ? "" : object + "_";
    }

    /** What the scheduler calls a pid is a thread's id. */
    static Form.Member of(Form.Member field, EventClass.Subject subject) {
        Label object = subject.object();
        return object != null && object.text().equals("sched")
                ? new Form.Member(new Label(field.name().text().replaceFirst("(^|_)pid$", "$1tid")), field.form())
                : field;
    }
}
