package dev.dowse.request;

/** The settings that do not go together. */
final class Conflicts {
    private Conflicts() {}

    static void refuse(Request request) {
        ofSummary(request);
        ofTime(request);
    }

    private static void ofSummary(Request request) {
        Request.Grouping summary = request.summary().orElse(null);
        boolean samples = !request.syscallPeriod().isZero();
        boolean isByValue = !request.groupValues().isEmpty();
        boolean isByPath = summary != null && !request.paths().isEmpty();
        boolean isByStack = summary != null && request.takesStacks();
        require(
                summary != null || request.summaryInterval().isEmpty(),
                "an interval repeats a summary; ask for one with -s");
        require(
                request.deliversEvents() || request.maxEvents() == Long.MAX_VALUE,
                "a summary alone delivers no events for --max-events to count; use --time, or -S");
        require(
                !isByPath || !samples,
                "a summary by path cannot count the calls that sampling skips; drop -P or --syscall-period");
        require(
                !isByValue || summary == Request.Grouping.TOGETHER,
                "values divide a summary that is not by process or thread; ask for one with -s");
        require(!isByValue || !isByPath, "a summary by path cannot be divided by a value; drop -P or --by");
        require(
                request.deliversEvents() || !request.nests(),
                "a summary alone has no calls for --graph to nest; use -S");
        require(
                !isByStack || !isByValue,
                "a summary by stack cannot also be divided by a value; use a filter in place of --by");
        require(
                !isByStack || !samples,
                "a summary by stack cannot count the calls that sampling skips; drop --stack or --syscall-period");
    }

    private static void ofTime(Request request) {
        boolean showsWaits = request.longWaits().isPresent();
        require(
                request.frequency().isEmpty() || request.onCpu(),
                "--frequency is that of samples, and none are taken; add --on-cpu");
        require(
                !request.wakerStacks() || request.offCpu() || showsWaits,
                "--wakers is for waits, and none are taken; add --off-cpu or --off-cpu-thresh");
        require(
                !request.profiles() || !showsWaits || request.offCpu(),
                "--off-cpu-thresh is for waits, which --on-cpu leaves out; add --off-cpu");
    }

    static void require(boolean condition, String problem) {
        if (!condition) {
            throw new RequestException(problem);
        }
    }
}
