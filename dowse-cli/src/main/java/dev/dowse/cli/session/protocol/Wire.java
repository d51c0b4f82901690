package dev.dowse.cli.session.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import jdk.net.ExtendedSocketOptions;

/** What a command and a session's process say to each other: one list of texts each way, a count before each part. */
public final class Wire {
    private static final int MOST_TEXTS = 1 << 12;
    private static final int LONGEST = 8 << 20;

    /** The first text of a request. */
    public enum Verb {
        /** Gives the definition, the process's id, and a message for each failure that lasts. */
        DESCRIBE,
        /** Gives each channel's name and account. */
        ACCOUNT,
        EXPORTS,
        /** Takes the definition that was seen, and the one that is wanted. */
        CHANGE,
        /** Starts what has failed again. */
        RETRY,
        /** Gives the pieces that have been ended. */
        ROTATE,
        /** Takes a folder and a label, either of which can be empty. */
        SNAPSHOT,
        DESTROY
    }

    /** The first text of a reply. The second holds the session's messages, one on each line. */
    public enum Result {
        DONE,
        /** Another command has changed the definition since this one saw it. */
        OUTDATED,
        /** The request was wrong. A message follows, as it does after {@link #FAILED}. */
        REFUSED,
        FAILED
    }

    private Wire() {}

    public static void write(OutputStream to, List<String> texts) throws IOException {
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(to));
        out.writeInt(texts.size());
        for (String text : texts) {
            byte[] bytes = text.getBytes(UTF_8);
            out.writeInt(bytes.length);
            out.write(bytes);
        }
        out.flush();
    }

    public static List<String> read(InputStream from) throws IOException {
        DataInputStream in = new DataInputStream(from);
        List<String> texts = new ArrayList<>();
        int room = LONGEST;
        for (int left = atMost(MOST_TEXTS, in.readInt()); left > 0; left--) {
            byte[] bytes = new byte[atMost(room, in.readInt())];
            room -= bytes.length;
            in.readFully(bytes);
            texts.add(new String(bytes, UTF_8));
        }
        return texts;
    }

    private static int atMost(int limit, int count) throws IOException {
        if (count < 0 || count > limit) {
            throw new IOException("what came is too large, or is not from dowse");
        }
        return count;
    }

    /** Whether the other end is run by this process's user. */
    public static boolean isOwnUser(SocketChannel peer) throws IOException {
        return peer.getOption(ExtendedSocketOptions.SO_PEERCRED).user().equals(Registry.ownUser());
    }
}
