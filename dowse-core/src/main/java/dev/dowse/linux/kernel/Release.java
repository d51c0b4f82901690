package dev.dowse.linux.kernel;

/** The first two numbers of a kernel's version. Only what cannot be found by trying is decided by them. */
public record Release(int major, int minor) {
    public static Release running() {
        String[] numbers = System.getProperty("os.version").split("\\D", 3);
        return new Release(Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]));
    }

    public boolean isAtLeast(int wantedMajor, int wantedMinor) {
        return major > wantedMajor || (major == wantedMajor && minor >= wantedMinor);
    }
}
