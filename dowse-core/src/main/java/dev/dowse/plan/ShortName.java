package dev.dowse.plan;

import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Which files' names a probe's OBJECT stands for, when it is no path. */
final class ShortName implements Predicate<String> {
    /** What the tools that make Python wheels put in the name of a library that they copy in. */
    private static final Pattern WHEEL_HASH = Pattern.compile("(-\\p{XDigit}{8})+(?=\\.so|\\.\\d)");

    private final Predicate<String> isSame;
    private final boolean isLibc;

    ShortName(String object) {
        this.isSame = Pattern.compile(
                        Pattern.quote(object) + "(((-\\d|\\.\\d|-linux|[-.]musl)[\\w.-]*)?\\.so)?(\\.\\d+)*")
                .asMatchPredicate();
        this.isLibc = object.equals("libc");
    }

    /** Whether a file has this name. "libc" also matches musl, which is one file with its loader. */
    @Override
    public boolean test(String file) {
        return isSame.test(file)
                || isSame.test(WHEEL_HASH.matcher(file).replaceFirst(""))
                || (isLibc && Loader.isMusl(file));
    }
}
