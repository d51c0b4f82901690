package dev.dowse.cli.options;

import dev.dowse.request.RequestException;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/**
 * Refuses the command lines of strace and perf that dowse could parse, but would take to mean something else. Where an
 * option has a value there and none here, that value would be run as the command.
 */
public final class OtherMeanings {
    private static final Set<String> SORT_KEYS =
            Set.of("time", "min-time", "max-time", "avg-time", "calls", "errors", "name", "nothing");
    private static final String CLOCKS = "(?i)(clock_)?(mono|monotonic(_raw)?|raw|real(time)?|boot(time)?|tai)|\\d+";

    private final ParseResult parsed;

    /** The option just before the command, or nothing. After {@code --}, a word is a command whatever it looks like. */
    private final String last;

    private final String program;

    OtherMeanings(ParseResult parsed, List<String> command) {
        List<String> words = parsed.originalArgs();
        this.parsed = parsed;
        this.last = command.isEmpty() ? "" : words.get(words.size() - command.size() - 1);
        this.program = command.isEmpty() ? "" : command.getFirst();
    }

    public void refuseThoseOfStrace() {
        if (parsed.hasMatchedOption("-c")) {
            throw new RequestException("there is no -c; use -s for a summary, and put a command after --");
        }
        if (parsed.hasMatchedOption("-s") && program.matches("\\d+")) {
            throw new RequestException("-s asks for a summary; for longer strings use --string-limit " + program);
        }
        if (follows('a') && program.matches("\\d+")) {
            throw new RequestException("-a traces the whole machine, and sets no column; drop -a " + program);
        }
        if (follows('S') && SORT_KEYS.contains(program)) {
            throw new RequestException("-S adds a summary, and takes no order; drop '" + program
                    + "', or put -- before it if it is the command");
        }
        if (parsed.hasMatchedOption("-o") && timesGiven("-f") > 1) {
            throw new RequestException("strace's -ff writes a file for each process, and dowse writes one for all;"
                    + " give -f, and pick a process by the id on each line");
        }
    }

    public void refuseThoseOfPerfRecord() {
        if (follows('k') && program.matches(CLOCKS)) {
            throw new RequestException("-k takes stacks, and sets no clock; drop -k " + program + ", or put -- before '"
                    + program + "' if it is the command");
        }
        String faults = parsed.matchedOptionValue("-F", "");
        if (faults.matches("\\d+|max")) {
            throw new RequestException("-F takes page faults; for samples give --on-cpu --frequency "
                    + (faults.equals("max") ? "HZ" : faults));
        }
    }

    private boolean follows(char option) {
        return last.matches("-[a-zA-Z]*" + option);
    }

    private long timesGiven(String name) {
        OptionSpec option = parsed.commandSpec().findOption(name);
        return parsed.matchedOptions().stream().filter(option::equals).count();
    }
}
