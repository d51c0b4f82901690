package dev.dowse.request;

import java.util.List;

/**
 * What each event carries beside its own fields.
 *
 * @param payloads whether requests have what can be secret
 * @param context the names that were given to {@link Request.Builder#context}, other than those of stacks
 */
public record Details(boolean userStacks, boolean kernelStacks, boolean payloads, List<String> context) {
    /** Whether events have a stack of either kind. */
    public boolean takesStacks() {
        return userStacks || kernelStacks;
    }

    /** What the builder has been told so far. */
    static final class Draft {
        boolean userStacks;
        boolean kernelStacks;
        boolean payloads;
        List<String> context = List.of();

        Details finish() {
            return new Details(userStacks, kernelStacks, payloads, context);
        }
    }
}
