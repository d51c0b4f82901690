package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;

/**
 * What a syscall that blocks is waiting for.
 *
 * @param kind one of the {@code SUBJECT_} constants
 * @param argument the index of the argument that names the subject, 0 or 1
 * @param purpose one of the {@code WAITS_FOR_} constants
 */
public record WaitSubject(int kind, int argument, int purpose) {
    private WaitSubject(int kind, int argument) {
        this(kind, argument, Abi.WAITS_FOR_ANYTHING);
    }

    private static final WaitSubject NONE = new WaitSubject(Abi.SUBJECT_NONE, 0);

    public static WaitSubject of(Signature syscall) {
        return switch (syscall.name().text()) {
            case "futex", "futex_time64", "futex_wait" -> new WaitSubject(Abi.SUBJECT_ADDRESS, 0, Abi.WAITS_FOR_LOCKS);
            case "flock", "fcntl", "fcntl64" -> new WaitSubject(Abi.SUBJECT_DESCRIPTOR, 0, Abi.WAITS_FOR_LOCKS);
            case "epoll_wait", "epoll_pwait", "epoll_pwait2" ->
                new WaitSubject(Abi.SUBJECT_DESCRIPTOR, 0, Abi.WAITS_FOR_WORK);
            case "poll", "ppoll", "ppoll_time64" -> new WaitSubject(Abi.SUBJECT_POLL, 0);
            // Either descriptor can be the one that blocks, and exec leaves the memory that holds its path.
            case "sendfile", "sendfile64", "splice", "tee", "copy_file_range", "execve", "execveat" -> NONE;
            default -> byParameters(syscall.parameters());
        };
    }

    private static WaitSubject byParameters(Signature.Parameter[] parameters) {
        for (Signature.Parameter parameter : parameters) {
            if (parameter.index() == 0 && parameter.type() == Descriptors.FD) {
                return new WaitSubject(Abi.SUBJECT_DESCRIPTOR, 0);
            }
            if (parameter.index() <= 1 && parameter.type() instanceof Strings text && text.isPath()) {
                return new WaitSubject(Abi.SUBJECT_PATH, parameter.index());
            }
        }
        return NONE;
    }
}
