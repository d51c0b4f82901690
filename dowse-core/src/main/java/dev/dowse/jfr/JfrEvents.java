package dev.dowse.jfr;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import jdk.jfr.Timestamp;
import org.jspecify.annotations.Nullable;

/** The types of JFR events. Their names and fields are part of the API. */
final class JfrEvents {
    private JfrEvents() {}

    /** An event of a traced thread. The stack that JFR would take is the bridge's own. */
    @Category({"Operating System", "dowse"})
    @StackTrace(false)
    abstract static class OfThread extends jdk.jfr.Event {
        @Label("Thread")
        @Description("The Java thread that it happened in, unless that has ended since")
        @Nullable
        Thread thread;

        @Label("OS Thread Id")
        long osThreadId;

        @Label("OS Thread Name")
        String osName = "";

        @Label("Began")
        @Timestamp(Timestamp.MILLISECONDS_SINCE_EPOCH)
        long began;

        @Label("Took")
        @Timespan(Timespan.NANOSECONDS)
        long took;
    }

    @Name("dowse.Syscall")
    @Label("System Call")
    static final class Syscall extends OfThread {
        @Label("Name")
        String name = "";

        @Label("Arguments")
        String arguments = "";

        @Label("Result")
        String result = "";
    }

    @Name("dowse.Wait")
    @Label("Wait")
    @Description("A thread was off the CPU")
    static final class Wait extends OfThread {
        @Label("State")
        @Description("sleeping, disk, stopped, or runnable if it was preempted")
        String state = "";

        @Label("Cause")
        @Description("The system call, and the file, socket or futex that it was for")
        @Nullable
        String cause;

        @Label("Runnable")
        @Description("The last part of the wait, in which the thread only lacked a CPU")
        @Timespan(Timespan.NANOSECONDS)
        long runnable;

        @Label("Waker")
        @Nullable
        String waker;

        @Label("Native Stack")
        @Nullable
        String nativeStack;
    }

    @Name("dowse.Lost")
    @Label("Lost Events")
    @Category({"Operating System", "dowse"})
    @StackTrace(false)
    static final class Lost extends jdk.jfr.Event {
        @Label("Reason")
        String reason = "";

        @Label("Count")
        @Description("Missing if it is not known")
        long count;
    }
}
