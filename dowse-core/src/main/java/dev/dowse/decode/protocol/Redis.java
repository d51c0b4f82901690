package dev.dowse.decode.protocol;

import static dev.dowse.decode.protocol.ParseStop.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Redis's protocol, RESP2 and RESP3. */
final class Redis implements ProtocolParser {
    /** A reply can look just like a command, so a connection is recognised only by a word that Redis knows. */
    private static final Pattern START = Pattern.compile(
            "(?i)PING\r\n|\\*\\d{1,7}\r\n\\$\\d{1,2}\r\n(AUTH|HELLO|PING|ECHO|SELECT|CLIENT|COMMAND|CONFIG|CLUSTER|INFO"
                    + "|MULTI|EXEC|WATCH|EVAL(SHA)?(_RO)?|SCRIPT|FCALL|[MH]?(GET|SET)(NX|EX|DEL|ALL|BIT|RANGE)?|HM[GS]ET"
                    + "|PSETEX|[HX]?DEL|UNLINK|H?EXISTS|P?EXPIRE(AT)?|P?TTL|TYPE|H?KEYS|[HSZ]?SCAN|APPEND|DBSIZE|FLUSH(DB|ALL)"
                    + "|[HZ]?(INCR|DECR)(BY(FLOAT)?)?|B?[LRS](PUSH|POP|MOVE)(LPUSH)?|[HLX]LEN|[LXZ](REV)?RANGE(BY[A-Z]+)?"
                    + "|(S|Z|X|PF|GEO)ADD|[LSZ]REM|[SZ]CARD|S(IS)?MEMBERS?|ZSCORE|B?ZPOPM(IN|AX)|XREAD(GROUP)?|XACK"
                    + "|PUBLISH|[PS]?SUBSCRIBE|(JSON|FT|TS)\\.[A-Z]+)\r\n");

    private static final Pattern COMMAND = Pattern.compile("[A-Z][A-Z._-]{0,31}");
    private static final Pattern ERROR_CODE = Pattern.compile("[A-Z]{2,16}");

    /** After these the server sends without being asked. */
    private static final Set<String> STREAMING =
            Set.of("SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR", "SYNC", "PSYNC");

    private static final int MOST_ARGUMENTS = 32;
    private static final int LONGEST_VALUE = 256;
    private static final int LONGEST_WORD = 40;

    private final Exchanges exchanges;
    private final Queue<Exchange> unanswered = new ArrayDeque<>(1);
    private final Commands commands = new Commands();
    private final Replies replies = new Replies();

    Redis(Exchanges exchanges) {
        this.exchanges = exchanges;
    }

    static Protocol.Verdict recognise(String bytes) {
        return Protocol.Verdict.of(START, bytes);
    }

    @Override
    public void fromClient(Input input) {
        commands.read(input);
    }

    @Override
    public void fromServer(Input input) {
        replies.read(input);
    }

    @Override
    public int footprint() {
        return commands.lines.footprint() + replies.lines.footprint() + commands.words.size() * LONGEST_VALUE;
    }

    /** One direction's values. Nesting needs no stack, since it is enough to know how many values are still to come. */
    private abstract static class Values {
        final Lines lines = new Lines();
        private final Counted bulk = new Counted();
        private long bulkLength = -1;
        long missing;

        /** Takes the first line of a message. False if that is all of it. */
        abstract boolean begin(String line, Moment first);

        /** How many bytes are wanted of the next string. */
        abstract int wanted();

        abstract void string(String start);

        abstract void end();

        final void read(Input input) {
            while (!input.isEmpty()) {
                if (bulkLength < 0) {
                    String line = lines.next(input);
                    if (line == null || (missing == 0 && !begin(line, lines.began(input)))) {
                        continue;
                    }
                    missing = Math.max(missing, 1);
                    take(line);
                } else if (bulk.read(input)) {
                    bulkLength = -1;
                    missing--;
                    string(new String(bulk.take().array(), ISO_8859_1));
                }
                if (missing == 0) {
                    end();
                }
            }
        }

        private void take(String line) {
            require(!line.isEmpty() && missing < Integer.MAX_VALUE);
            char type = line.charAt(0);
            if ("+-:_,#(".indexOf(type) >= 0 || line.startsWith("-1", 1)) {
                missing--;
                return;
            }
            long count = Lines.number(line, 1, line.length(), 10);
            switch (type) {
                case '$', '!', '=' -> {
                    bulkLength = count;
                    bulk.expect(count + "\r\n".length(), (int) Math.min(count, wanted()));
                }
                case '*', '~', '>' -> missing += count - 1;
                case '%' -> missing += 2 * count - 1;
                case '|' -> missing += 2 * count;
                default -> require(false);
            }
        }
    }

    private final class Commands extends Values {
        final List<String> words = new ArrayList<>(0);
        private @Nullable Moment began;

        @Override
        boolean begin(String line, Moment first) {
            began = first;
            if (!line.startsWith("*") && !line.isBlank()) {
                // Should a reply have been taken for a command, the next one ends that.
                require(Character.isLetter(line.strip().charAt(0)));
                for (String word : line.strip().split(" +", MOST_ARGUMENTS)) {
                    string(word);
                }
                end();
            }
            return line.startsWith("*");
        }

        @Override
        int wanted() {
            return words.isEmpty() ? LONGEST_WORD : exchanges.wantsPayloads() ? LONGEST_VALUE : 0;
        }

        @Override
        void string(String start) {
            if (wanted() > 0 && words.size() <= MOST_ARGUMENTS) {
                words.add(start);
            }
        }

        @Override
        void end() {
            if (words.isEmpty()) {
                return;
            }
            String name = words.getFirst().toUpperCase(Locale.ROOT);
            Exchange exchange =
                    new Exchange(requireNonNull(began), COMMAND.matcher(name).matches() ? name : "(no command)");
            if (words.size() > 1) {
                exchange.put("arguments", words.subList(1, words.size()));
            }
            words.clear();
            began = null;
            unanswered.add(exchange);
            exchanges.begin(exchange);
        }
    }

    private final class Replies extends Values {
        private char type;
        private String text = "";

        @Override
        boolean begin(String line, Moment first) {
            type = line.isEmpty() ? 0 : line.charAt(0);
            text = "+-:,#(".indexOf(type) >= 0 ? line.substring(1, Math.min(line.length(), LONGEST_VALUE)) : "";
            // A server that is saving for a replica keeps the connection alive with empty lines.
            return !line.isEmpty();
        }

        @Override
        int wanted() {
            return type == '!' || (exchanges.wantsPayloads() && (type == '$' || type == '=')) ? LONGEST_VALUE : 0;
        }

        @Override
        void string(String start) {
            text = start;
        }

        @Override
        void end() {
            Exchange exchange = unanswered.peek();
            boolean streams = exchange != null && STREAMING.contains(exchange.name());
            if (type == '>' && !streams) {
                return;
            } else if (exchange == null) {
                throw new ParseStop(ParseStop.Cause.SURPLUS);
            }
            boolean isError = type == '-' || type == '!';
            String code = isError ? text.substring(0, Lines.indexOfAny(text, " ", 0)) : "OK";
            exchange.setStatus(!isError || ERROR_CODE.matcher(code).matches() ? code : "ERR");
            if (exchanges.wantsPayloads() && !text.isEmpty()) {
                exchange.put(isError ? "message" : "reply", text);
            }
            exchanges.finish(unanswered.remove());
            if (streams && !isError) {
                throw new ParseStop(ParseStop.Cause.STREAM);
            }
        }
    }
}
