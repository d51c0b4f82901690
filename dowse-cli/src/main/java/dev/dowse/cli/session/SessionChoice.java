package dev.dowse.cli.session;

import dev.dowse.cli.console.Messages;
import dev.dowse.cli.session.protocol.Registry;
import dev.dowse.cli.session.protocol.Session;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The option that names a session. */
final class SessionChoice {
    @Option(
            names = {"-s", "--session"},
            paramLabel = "NAME",
            description = "The session; by default the one made last.")
    private @Nullable String name;

    /** LTTng's -k is accepted and chooses nothing, since dowse has only the kernel domain. */
    @Option(
            names = {"-k", "--kernel"},
            hidden = true)
    private boolean kernel;

    @Option(
            names = {"-u", "--userspace", "-j", "--jul", "-l", "--log4j", "--python"},
            hidden = true)
    @SuppressWarnings("unused")
    private void otherDomain(boolean given) {
        if (given) {
            throw new RequestException(
                    "dowse has no agents in programs; with -k, --userspace-probe takes functions and USDT markers");
        }
    }

    Session find() throws IOException {
        return find(null);
    }

    /** Finds the session that -s or an argument names; many of LTTng's commands take the name as an argument. */
    Session find(@Nullable String argument) throws IOException {
        if (argument != null && name != null && !name.equals(argument)) {
            throw new RequestException("there are two sessions, " + name + " and " + argument + "; give one");
        }
        return Registry.ofThisUser()
                .find(Optional.ofNullable(argument == null ? name : argument))
                .sendMessagesTo(Messages::say);
    }

    /** The option that names a session, with the argument that can name it instead. */
    static final class Named {
        @Mixin
        private final SessionChoice option = new SessionChoice();

        @Parameters(paramLabel = "SESSION", arity = "0..1", description = "The same as -s.")
        private @Nullable String argument;

        boolean isGiven() {
            return argument != null || option.name != null;
        }

        boolean namesKernel() {
            return option.kernel;
        }

        Session find() throws IOException {
            return option.find(argument);
        }
    }
}
