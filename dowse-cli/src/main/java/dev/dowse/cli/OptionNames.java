package dev.dowse.cli;

import dev.dowse.wording.Setting;
import java.util.function.Function;

/** What the command calls the settings that the library's messages name. In a script, {@code -f} is the format. */
record OptionNames(boolean isScript) implements Function<Setting, String> {
    @Override
    public String apply(Setting setting) {
        return switch (setting) {
            case EVENT -> "-e";
            case PROCESS -> "-p";
            case ONE_PROCESS -> "-p %s";
            case ONE_THREAD -> "-t %s";
            case CGROUP -> "--cgroup";
            case SOME_TARGET ->
                "give a command after --, or one of -p PID|NAME, -t TID, --unit, --container, --pod, --cgroup PATH, -u USER, -C CPUS and -a";
            case FOLLOW -> isScript ? "--follow" : "-f";
            case INSIDE -> "--inside";
            case PATHS -> "-P";
            case FAILURES_ONLY -> "--failure";
            case ERRORS -> "--errno";
            case MIN_DURATION -> "--duration";
            case SYSCALL_PERIOD -> "--syscall-period";
            case MAX_EVENTS -> "--max-events";
            case TIME_LIMIT -> "--time";
            case USER_STACKS -> "--stack";
            case PAYLOADS -> "--payloads";
            case MAX_STACK -> "--max-stack";
            case NESTING -> "--graph";
            case SUMMARY -> "-s";
            case SUMMARY_WITH_EVENTS -> "-S";
            case GROUP_VALUES -> "--by";
            case SAMPLED_BYTES -> "--sample";
            case SUM -> "--sum";
            case STALLS -> "--stalls";
            case SUMMARY_INTERVAL -> "--interval";
            case PROFILE -> "--profile";
            case FOCUS -> "--focus";
            case OFF_CPU -> "--off-cpu";
            case ON_CPU -> "--on-cpu";
            case FREQUENCY -> "--frequency";
            case LONG_WAITS -> "--off-cpu-thresh";
            case WAKER_STACKS -> "--wakers";
            case BUFFER_SIZE -> "--buffer-size";
            case STRING_LIMIT -> "--string-limit";
            case PATCH -> "--patch";
            case TRAMPOLINE -> "--returns trampoline";
            case SAFE_RETURNS -> "--returns safe";
            case DEBUG_FOLDER -> "--debug-dir";
            case DEBUG_FILES -> "--debug-dir or --debuginfod";
            case SCRIPT_STRING_LIMIT -> "--string-limit";
            case MAP_KEYS -> "--map-keys";
            case SCRIPT_COMMAND -> "-c";
            case RECORDER -> "'dowse record -o'";
            case REPLACING -> "--force";
            case ROTATION -> "--rotate";
            case KEPT_PIECES -> "--keep";
            case FLIGHT_SIZE -> "--buffer-size";
            case FROM_AND_TO -> "--from and --to";
            case ANOTHER_PATH -> "-o another path";
            case NEW_DIRECTORY -> "-o a new directory";
            case ALL_ROWS -> "-o FILE or a pipe";
            case IDLE_THREADS -> "--idle";
            case TOP_STACKS -> "--top N";
            case HTML -> "-o profile.html";
            case JSON -> "--format json";
            case HOST_CHECK -> "'dowse doctor'";
            case CATALOG -> "'dowse list'";
            case LIST -> "'dowse list %s'";
            case STACK_TRIAL -> "'dowse trace --stack sh -c :'";
        };
    }
}
