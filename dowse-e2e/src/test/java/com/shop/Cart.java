package com.shop;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A service whose workers contend for one lock, beside a pool that has no work. It ends with its standard input. */
public class Cart {
    private long sum = 1;

    long total() {
        synchronized (this) {
            return reprice();
        }
    }

    private long reprice() {
        for (int item = 0; item < 1_000_000; item++) {
            sum = sum * 31 + sum / (item + 1);
        }
        return sum;
    }

    @SuppressWarnings("ThreadPriorityCheck")
    void checkout() {
        while (true) {
            total();
            // The others get their turn, which a monitor does not promise.
            Thread.yield();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Cart cart = new Cart();
        ExecutorService workers = Executors.newFixedThreadPool(4);
        ExecutorService spare = Executors.newFixedThreadPool(4);
        for (int i = 0; i < 4; i++) {
            workers.execute(cart::checkout);
            spare.submit(cart::total).get();
        }
        System.out.println("ready");
        System.in.read();
        System.exit(0);
    }
}
