package dev.dowse.cli.console;

import dev.dowse.TraceException;
import dev.dowse.request.RequestException;
import java.io.IOException;

/** The statuses with which the command ends when it has none of a traced command to pass on. */
public final class ExitStatus {
    public static final int WRONG_REQUEST = 2;
    public static final int OWN_FAILURE = 125;
    private static final int NOT_RUNNABLE = 126;
    private static final int NOT_FOUND = 127;

    private ExitStatus() {}

    /** Says what has failed, and gives the status for it. */
    public static int failed(Exception e) {
        int status =
                switch (e) {
                    case RequestException _ -> WRONG_REQUEST;
                    case TraceException.CommandFailed command -> command.notFound() ? NOT_FOUND : NOT_RUNNABLE;
                    default -> OWN_FAILURE;
                };
        boolean expected = e instanceof RequestException || e instanceof TraceException || e instanceof IOException;
        Messages.say(
                expected
                        ? String.valueOf(e.getMessage())
                        : "this is a bug in dowse: " + e + "; DOWSE_DEBUG=1 shows where");
        if (e instanceof RequestException wrong) {
            wrong.excerpt().ifPresent(Messages::point);
        }
        if (System.getenv("DOWSE_DEBUG") != null) {
            e.printStackTrace(System.err);
        }
        return status;
    }
}
