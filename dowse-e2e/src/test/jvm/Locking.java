import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Plants a deadlock, or a convoy on a monitor or on a ReentrantLock, as incidents.c does. */
public final class Locking {
    private static final int ROUNDS = 5;
    private static final int WAITERS = 3;
    private static final Ledger LEDGER = new Ledger();
    private static final ReentrantLock ACCOUNTS = new ReentrantLock();
    private static final Object[] KEPT = new Object[4000];

    private Locking() {}

    private static final class Ledger {}

    public static void main(String[] args) throws Exception {
        if (args[0].equals("deadlock")) {
            CountDownLatch all = new CountDownLatch(3);
            Thread[] threads = {start("transfer", () -> transfer(all)), start("audit", () -> audit(all)), start("close", () -> close(all))};
            all.await();
            while (!ACCOUNTS.hasQueuedThreads() || !isBlocked(threads[1]) || !isBlocked(threads[2])) {
                Thread.sleep(1);
            }
            awaitLine();
            return;
        }
        if (args[0].equals("moved")) {
            passOnOnceMoved();
            return;
        }
        boolean isMonitor = args[0].equals("monitor");
        round(isMonitor);
        awaitLine();
        for (int round = 0; round < ROUNDS; round++) {
            round(isMonitor);
            System.gc();
        }
    }

    /** The lock changes hands after the collector has moved it, while its second waiter stays parked. */
    private static void passOnOnceMoved() throws Exception {
        scatter();
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch taken = new CountDownLatch(1);
        lock.lock();
        for (Runnable work : List.<Runnable>of(() -> heir(lock, taken), () -> bystander(lock))) {
            Thread waiter = start("a waiter with a long name", work);
            while (waiter.getState() != Thread.State.WAITING) {
                Thread.sleep(1);
            }
        }
        for (int i = 0; i < Integer.getInteger("collections"); i++) {
            scatter();
            System.gc();
        }
        lock.unlock();
        taken.await();
        awaitLine();
    }

    /** Leaves pages that are mostly garbage, which are the ones that a collector empties. */
    private static void scatter() {
        for (int i = 0; i < 200_000; i++) {
            KEPT[i % 50 == 0 ? i / 50 : 1] = new byte[200];
        }
    }

    private static void heir(ReentrantLock lock, CountDownLatch taken) {
        lock.lock();
        taken.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    private static void bystander(ReentrantLock lock) {
        lock.lock();
    }

    private static void awaitLine() throws IOException {
        System.out.println("ready");
        System.in.read();
    }

    private static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static boolean isBlocked(Thread thread) {
        return thread.getState() == Thread.State.BLOCKED || ACCOUNTS.hasQueuedThread(thread);
    }

    private static void meet(CountDownLatch all) {
        all.countDown();
        while (all.getCount() > 0) {
            Thread.yield();
        }
    }

    private static void transfer(CountDownLatch all) {
        synchronized (LEDGER) {
            // The thread's own object is moved before it gets its blocker.
            System.gc();
            meet(all);
            ACCOUNTS.lock();
        }
    }

    private static void audit(CountDownLatch all) {
        ACCOUNTS.lock();
        meet(all);
        synchronized (Locking.class) {
            ACCOUNTS.unlock();
        }
    }

    private static synchronized void close(CountDownLatch all) {
        meet(all);
        synchronized (LEDGER) {
            all.countDown();
        }
    }

    private static void round(boolean isMonitor) throws InterruptedException {
        List<Thread> waiters = new ArrayList<>();
        if (isMonitor) {
            synchronized (LEDGER) {
                slowHolder(true, waiters);
            }
        } else {
            ACCOUNTS.lock();
            slowHolder(false, waiters);
            ACCOUNTS.unlock();
        }
        for (Thread waiter : waiters) {
            waiter.join();
        }
    }

    private static void slowHolder(boolean isMonitor, List<Thread> waiters) throws InterruptedException {
        for (int i = 0; i < WAITERS; i++) {
            waiters.add(start("customer", () -> quickCustomer(isMonitor)));
            while (!isBlocked(waiters.get(i))) {
                Thread.sleep(1);
            }
        }
        Thread.sleep(60);
    }

    private static void quickCustomer(boolean isMonitor) {
        if (isMonitor) {
            synchronized (LEDGER) {
                Thread.onSpinWait();
            }
        } else {
            ACCOUNTS.lock();
            ACCOUNTS.unlock();
        }
    }
}
