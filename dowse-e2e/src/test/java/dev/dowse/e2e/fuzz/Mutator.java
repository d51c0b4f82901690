package dev.dowse.e2e.fuzz;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/** Makes inputs from seeds, the same ones for the same random numbers. */
record Mutator(List<byte[]> seeds, boolean keepsOffsets, RandomGenerator random) {
    private static final int[] EDGES = {0, 1, 0x7f, 0x80, 0xff};

    byte[] next() {
        byte[] input = seed().clone();
        int changes = 1 + random.nextInt(keepsOffsets ? 1 << random.nextInt(6) : 3);
        for (int i = 0; i < changes && input.length > 0; i++) {
            input = changed(input, random.nextInt(input.length));
        }
        return random.nextInt(30) == 0 ? Arrays.copyOf(input, random.nextInt(input.length + 1)) : input;
    }

    private byte[] seed() {
        return seeds.get(random.nextInt(seeds.size()));
    }

    private byte[] changed(byte[] input, int at) {
        int end = Math.min(input.length, at + 1 + random.nextInt(8));
        switch (random.nextInt(keepsOffsets ? 4 : 8)) {
            case 0 -> input[at] ^= (byte) (1 << random.nextInt(Byte.SIZE));
            case 1 -> input[at] = (byte) random.nextInt(2 << random.nextInt(Byte.SIZE));
            case 2 -> Arrays.fill(input, at, end, (byte) EDGES[random.nextInt(EDGES.length)]);
            case 3 -> System.arraycopy(input, random.nextInt(input.length - (end - at) + 1), input, at, end - at);
            case 4 -> {
                return spliced(input, at, end, new byte[0], 0);
            }
            case 5 -> {
                // Long runs find the limits of nesting and of counts.
                int times = random.nextInt(20) == 0 ? 1 << random.nextInt(15) : 2;
                return spliced(input, at, end, Arrays.copyOfRange(input, at, end), times);
            }
            default -> {
                byte[] other = seed();
                int from = random.nextInt(other.length);
                byte[] piece = Arrays.copyOfRange(other, from, Math.min(other.length, from + 1 + random.nextInt(24)));
                return spliced(input, at, random.nextBoolean() ? at : end, piece, 1);
            }
        }
        return input;
    }

    private static byte[] spliced(byte[] input, int from, int to, byte[] piece, int times) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(input, 0, from);
        for (int i = 0; i < times; i++) {
            out.writeBytes(piece);
        }
        out.write(input, to, input.length - to);
        return out.toByteArray();
    }
}
