package dev.dowse;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.capture.WaitingCommand;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.request.RequestException;
import java.util.function.Supplier;

/** The kernel, the host or a command refused something. The message names the cause and what to do. */
public sealed class TraceException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int errno;

    private TraceException(RuntimeException cause, int errno) {
        this(String.valueOf(cause.getMessage()), cause, errno);
    }

    private TraceException(String message, RuntimeException cause, int errno) {
        super(message, cause);
        this.errno = errno;
    }

    /** The failure's errno; zero if it had none. */
    public int errno() {
        return errno;
    }

    /** The command could not be executed. */
    public static final class CommandFailed extends TraceException {
        private static final long serialVersionUID = 1;

        private CommandFailed(WaitingCommand.Failure cause) {
            super(cause, cause.errno());
        }

        /** Whether the command does not exist, as opposed to not being runnable. */
        public boolean notFound() {
            return errno() == Errno.ENOENT;
        }
    }

    /** This process lacks a privilege. {@link Host#check} says which. */
    public static final class NotPermitted extends TraceException {
        private static final long serialVersionUID = 1;

        private NotPermitted(SystemException cause) {
            super(withAdvice(String.valueOf(cause.getMessage())), cause, cause.errno());
        }

        private static String withAdvice(String message) {
            boolean isBare = message.startsWith("cannot ") && !message.contains(";");
            return isBare && Capability.missing().contains(Capability.SYS_ADMIN)
                    ? message + "; this kernel may want CAP_SYS_ADMIN for that, so run it with sudo"
                    : message;
        }
    }

    static TraceException of(SystemException cause) {
        return cause.errno() == Errno.EPERM || cause.errno() == Errno.EACCES
                ? new NotPermitted(cause)
                : new TraceException(cause, cause.errno());
    }

    /** Keeps the internal exceptions inside the module. */
    static <T> T guard(Supplier<T> work) {
        try {
            return work.get();
        } catch (SystemException e) {
            throw of(e);
        } catch (BinaryException e) {
            throw new RequestException(String.valueOf(e.getMessage()), e);
        } catch (WaitingCommand.Failure e) {
            throw new CommandFailed(e);
        }
    }

    static void run(Runnable action) {
        guard(() -> {
            action.run();
            return action;
        });
    }
}
