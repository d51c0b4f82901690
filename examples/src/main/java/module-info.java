/** Three programs that use dowse. */
@org.jspecify.annotations.NullMarked
module example {
    requires dev.dowse;
    requires jdk.jfr;
}
