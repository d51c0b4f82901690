import java.io.File;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;

/**
 * Says its own stack at each event: it prints "said N FRAME;FRAME...", innermost first, and makes /nonexistent/N. Its
 * arguments name the scenes to play. It is written for every version from 17 on.
 */
public final class Says {
    private static final AtomicInteger NUMBERS = new AtomicInteger();
    private static final StackWalker WALKER = StackWalker.getInstance(
            Set.of(StackWalker.Option.SHOW_HIDDEN_FRAMES, StackWalker.Option.RETAIN_CLASS_REFERENCE));
    private static final Object LOCK = new Object();
    private static volatile int sink;

    private Says() {}

    public static void say() {
        String frames = WALKER.walk(all -> all.skip(1)
                .filter(frame -> !frame.getDeclaringClass().isHidden())
                .filter(frame -> !frame.getClassName().endsWith("$Holder"))
                .map(frame -> frame.getClassName() + "." + frame.getMethodName() + " " + frame.getFileName() + ":"
                        + Math.max(0, frame.getLineNumber()))
                .collect(Collectors.joining(";")));
        int number = NUMBERS.getAndIncrement();
        System.out.println("said " + number + " " + frames);
        sink = new File("/nonexistent/" + number).mkdir() ? 1 : 0;
    }

    private static int inner(int number) {
        if (number % 20_000 == 0) {
            say();
        }
        return number * 31;
    }

    private static int middle(int number) {
        return number % 40_000 == 0
                ? inner(number) + 1 // The two calls are on lines of their own.
                : inner(number) - 1;
    }

    private static int outer(int number) {
        return middle(number) ^ number;
    }

    /** Goes through the interpreter and both compilers, and has its loop replaced while it runs. */
    static void tiers() {
        for (int number = 0; number < 3_000_000; number++) {
            sink = outer(number);
        }
    }

    static void libraries() throws Exception {
        for (int i = 0; i < 30; i++) {
            List.of(1).stream().map(Says::größe).forEach(item -> say());
            Says.class.getDeclaredMethod("größe", int.class).invoke(null, 1);
        }
        sink = Initialised.VALUE;
        Thread thread = new Thread(Says::say);
        thread.start();
        thread.join();
    }

    private static int größe(int item) {
        say();
        return item;
    }

    private static final class Initialised {
        static final int VALUE = größe(1);
    }

    static void deep() {
        descend(1500, Says::say);
    }

    private static void descend(int depth, Runnable bottom) {
        if (depth == 0) {
            bottom.run();
        } else {
            descend(depth - 1, bottom);
        }
    }

    static class Shape {
        int sides() {
            return 3;
        }
    }

    static final class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }
    }

    private static int count(Shape shape, IntUnaryOperator then, int number) {
        return shape.sides() + then.applyAsInt(number);
    }

    /** Loads a class that makes compiled code wrong while that code's frame is on the stack. */
    static void deoptimised() {
        List<IntUnaryOperator> calls = List.of(number -> number, number -> -number, Says::loadSquare);
        Shape shape = new Shape();
        for (int number = 300_000; number >= 0; number--) {
            sink = count(shape, calls.get(2 - number % 3), number);
        }
    }

    private static int loadSquare(int number) {
        if (number == 0) {
            try {
                Class.forName("Says$Square");
            } catch (ClassNotFoundException e) {
                throw new AssertionError(e);
            }
            say();
        }
        return number;
    }

    public static final class Made0000 implements Runnable {
        private static int step0000(int number) {
            if (number % 5000 == 0) {
                Says.say();
            }
            return number + 1;
        }

        @Override
        public void run() {
            for (int number = 0; number < 15_000; ) {
                number = step0000(number);
            }
        }
    }

    private static final class Loader extends ClassLoader {
        Runnable make(String original, int number) throws ReflectiveOperationException {
            byte[] bytes = original.replace("0000", Integer.toString(36 * 36 * 36 + number % 1_600_000, 36)).getBytes(StandardCharsets.ISO_8859_1);
            return (Runnable)
                    defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    /** Classes of one shape are made, compiled and unloaded in turn, so each gets the addresses of an earlier one. */
    static void unloaded() throws Exception {
        try (InputStream in = Says.class.getResourceAsStream("Says$Made0000.class")) {
            String original = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
            for (int number = 0; number < Integer.getInteger("classes", 25); number++) {
                new Loader().make(original, number).run();
                System.gc();
            }
        }
    }

    private static native void callBack(Runnable work);

    static void jni() {
        System.loadLibrary("caller");
        for (int i = 0; i < 3; i++) {
            callBack(() -> callBack(Says::say));
        }
    }

    /** Once it has been parked, a virtual thread gets back only its innermost frames. */
    static void virtual() throws Exception {
        Runnable work = () -> descend(200, () -> {
            say();
            Thread.yield();
            say();
        });
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work)).join();
    }

    static void await() throws Exception {
        System.out.println("ready");
        sink = System.in.read();
    }

    private static void total() {
        synchronized (LOCK) {
            sink++;
        }
    }

    static void stuck() throws Exception {
        Thread thread = new Thread(Says::total, "checkout-worker-for-carts-1");
        synchronized (LOCK) {
            thread.start();
            while (thread.getState() != Thread.State.BLOCKED) {
                Thread.sleep(10);
            }
            await();
        }
    }

    /** The kernel has the same 15 bytes of all these names. */
    static void renamed() throws Exception {
        Thread thread = new Thread(() -> {
            for (String request : List.of("/cart", "/orders/4711", "/cart", "/\u043a\u043e\u0440\u0431")) {
                Thread.currentThread().setName("request-handler-1 GET " + request);
                if (request.equals("/cart")) {
                    System.gc();
                    // ZGC corrects a reference to an object that it has moved only when the reference is next used.
                    Thread.currentThread().getName().getBytes();
                }
                say();
            }
        });
        thread.start();
        thread.join();
    }

    /** Each thread gets the stack of the one before. The first few are moved by the collector, and then renamed. */
    static void shortLived() throws Exception {
        for (int number = 0; number < 300; number++) {
            String id = Integer.toString(number);
            boolean isMoved = number < 20;
            Thread thread = new Thread(() -> {
                if (isMoved) {
                    System.gc();
                }
                Thread.currentThread().setName("request-handler-" + id);
                sink = new File("/nonexistent/" + id).mkdir() ? 1 : 0;
            }, "request-handler-idle");
            thread.start();
            thread.join();
        }
    }

    static void writes() throws Exception {
        try (FileOutputStream out = new FileOutputStream("/dev/null")) {
            for (int i = 0; i < 30_000; i++) {
                out.write(i);
            }
        }
    }

    private static int leaf(int number) {
        int[] copy = new int[64 + number % 3];
        System.arraycopy(new int[80], 0, copy, 0, copy.length);
        return copy.length + (int) System.nanoTime() + Integer.toString(number).hashCode();
    }

    private static int branch(List<IntUnaryOperator> calls, int number) {
        return calls.get(number % 3).applyAsInt(number);
    }

    static void spin() {
        List<IntUnaryOperator> calls = List.of(Says::leaf, Math::abs, Integer::reverse);
        for (long end = System.nanoTime() + 2_000_000_000; System.nanoTime() < end; ) {
            for (int number = 0; number < 1000; number++) {
                sink = branch(calls, number);
            }
        }
    }

    public static void main(String[] scenes) throws Exception {
        for (String scene : scenes) {
            if (scene.equals("once")) {
                sink = new File("/nonexistent/once").mkdir() ? 1 : 0;
            } else {
                Says.class.getDeclaredMethod(scene).invoke(null);
            }
        }
    }
}
