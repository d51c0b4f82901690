package dev.dowse.decode.protocol;

import static dev.dowse.decode.protocol.ParseStop.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.decode.protocol.PreparedStatements.Statement;
import dev.dowse.event.Value;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The protocol of MySQL and MariaDB. A connection is read from its first command on, so its login is never looked at,
 * and what the two sides agreed there is told from the packets' sizes.
 */
final class Mysql implements ProtocolParser {
    private static final Pattern START = Pattern.compile(
            "(?s)...\0((\3(\0\1)?|\\x16)[a-zA-Z\\s(/#-][ -~\\s]{2}|\\x17....[\0-\\x0f]\1\0\0\0)|\1\0\0\0\\x0e");
    private static final int LONGEST_PACKET = 0xffffff;
    private static final int CLASSIC_EOF_LENGTH = 5;

    // The commands.
    private static final int QUIT = 0x01;
    private static final int QUERY = 0x03;
    private static final int FIELD_LIST = 0x04;
    private static final int STATISTICS = 0x09;
    private static final int CHANGE_USER = 0x11;
    private static final int PREPARE = 0x16;
    private static final int EXECUTE = 0x17;
    private static final int LONG_DATA = 0x18;
    private static final int CLOSE = 0x19;
    private static final int SET_OPTION = 0x1b;
    private static final int FETCH = 0x1c;
    private static final int BULK_EXECUTE = 0xfa;

    // The first bytes of the server's packets.
    private static final int OK = 0x00;
    private static final int LOCAL_FILE = 0xfb;
    private static final int EOF = 0xfe;
    private static final int ERROR = 0xff;

    // The flags of the server's status.
    private static final int MORE_RESULTS = 0x8;
    private static final int CURSOR_EXISTS = 0x40;
    private static final int NO_BACKSLASH_ESCAPES = 0x200;

    private enum Place {
        FIRST,
        DEFINITIONS,
        COLUMNS,
        ROWS
    }

    private record Command(
            int code, Exchange request, @Nullable Statement prepared) {}

    private final Exchanges exchanges;
    private final PreparedStatements statements = new PreparedStatements();
    private final Queue<Command> unanswered = new ArrayDeque<>(1);
    private final Commands commands = new Commands();
    private final Results results = new Results();
    private SqlText.Dialect dialect = SqlText.Dialect.MYSQL;
    private Statement lastPrepared = Statement.unknown("");
    private boolean isUploading;

    Mysql(Exchanges exchanges) {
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
        results.read(input);
    }

    @Override
    public int footprint() {
        return statements.footprint() + commands.footprint();
    }

    private static String rest(ByteBuffer body) {
        return new String(body.array(), body.position(), body.remaining(), ISO_8859_1);
    }

    private abstract static class Packets extends Frames {
        private boolean continues;

        Packets() {
            super(Integer.BYTES);
        }

        abstract void packet(ByteBuffer body);

        @Override
        final long length() {
            return byteAt(0) | byteAt(1) << 8 | byteAt(2) << 16;
        }

        @Override
        final void take(ByteBuffer start) {
            boolean isFirstPart = !continues;
            continues = length() == LONGEST_PACKET;
            if (isFirstPart) {
                packet(start.order(ByteOrder.LITTLE_ENDIAN));
            }
        }
    }

    private final class Commands extends Packets {
        private boolean isCommand() {
            return byteAt(3) == 0 && !isUploading;
        }

        @Override
        int wanted() {
            return isCommand() ? SqlText.LONGEST : 0;
        }

        @Override
        void packet(ByteBuffer body) {
            if (!isCommand()) {
                isUploading &= length() > 0;
                return;
            }
            int code = body.get() & 0xff;
            switch (code) {
                case QUIT, LONG_DATA -> {}
                case CLOSE -> statements.remove(Integer.toString(body.getInt()));
                case QUERY -> await(code, queryIn(body).exchange(began(), ""), null);
                case PREPARE -> {
                    lastPrepared = Statement.of(rest(body), dialect, exchanges);
                    await(code, lastPrepared.exchange(began(), "PREPARE "), lastPrepared);
                }
                case EXECUTE, BULK_EXECUTE, FETCH -> {
                    // MariaDB lets a client execute what it has just prepared, before it knows the id.
                    int id = body.getInt();
                    Statement statement = id == -1 ? lastPrepared : statements.get(Integer.toString(id));
                    await(code, statement.exchange(began(), code == FETCH ? "FETCH " : ""), null);
                }
                case 0x12, 0x1e -> throw new ParseStop(ParseStop.Cause.STREAM);
                default -> await(code, new Exchange(began(), nameOf(code)), null);
            }
        }

        /** MySQL 8 puts attributes ahead of the text. They are values, and only their types say where they end. */
        private Statement queryIn(ByteBuffer body) {
            String text = rest(body);
            boolean hasAttributes = text.length() >= 2 && text.charAt(1) == 1;
            return hasAttributes && text.charAt(0) != 0
                    ? new Statement("(a statement with attributes)", "")
                    : Statement.of(hasAttributes ? text.substring(2) : text, dialect, exchanges);
        }

        private static String nameOf(int code) {
            require(code < 0x20);
            return switch (code) {
                case 0x02 -> "COM_INIT_DB";
                case FIELD_LIST -> "COM_FIELD_LIST";
                case STATISTICS -> "COM_STATISTICS";
                case 0x0e -> "COM_PING";
                case CHANGE_USER -> "COM_CHANGE_USER";
                case 0x1a -> "COM_STMT_RESET";
                case SET_OPTION -> "COM_SET_OPTION";
                case 0x1f -> "COM_RESET_CONNECTION";
                default -> "COM_" + code;
            };
        }

        private void await(int code, Exchange request, @Nullable Statement prepared) {
            unanswered.add(new Command(code, request, prepared));
            exchanges.begin(request);
        }
    }

    private final class Results extends Packets {
        private Place place = Place.FIRST;
        private int definitionsLeft;

        @Override
        int wanted() {
            return exchanges.wantsPayloads() ? 512 : 24;
        }

        @Override
        void packet(ByteBuffer body) {
            int first = body.get() & 0xff;
            boolean isEof = first == EOF && length() < LONGEST_PACKET;
            boolean isClassicEof = isEof && length() == CLASSIC_EOF_LENGTH;
            Command command = unanswered.peek();
            int code = command == null ? QUIT : command.code;
            boolean isOnlyRows = code == FETCH || code == FIELD_LIST || code == SET_OPTION;
            // Some servers put one after each list of a prepared statement's definitions.
            if (isClassicEof && ((place == Place.FIRST && !isOnlyRows) || place == Place.DEFINITIONS)) {
                return;
            } else if (command == null) {
                throw new ParseStop(ParseStop.Cause.SURPLUS);
            }
            if (first == ERROR) {
                fail(command, body);
            } else if (place == Place.DEFINITIONS) {
                finishIf(--definitionsLeft == 0);
            } else if (place == Place.FIRST && !isOnlyRows) {
                begin(command, first, body);
            } else if (isEof || (code == SET_OPTION && first == OK)) {
                int status = isClassicEof ? body.getInt() >>> 16 : statusOf(body);
                boolean rowsFollow = isClassicEof && place == Place.COLUMNS && (status & CURSOR_EXISTS) == 0;
                place = rowsFollow ? Place.ROWS : Place.FIRST;
                finishIf(!rowsFollow && (status & MORE_RESULTS) == 0);
            }
        }

        private void begin(Command command, int first, ByteBuffer body) {
            if (command.prepared != null) {
                require(first == OK);
                statements.put(Integer.toString(body.getInt()), command.prepared);
                definitionsLeft = body.getChar() + body.getChar();
                place = Place.DEFINITIONS;
                finishIf(definitionsLeft == 0);
            } else if (first == OK || command.code == STATISTICS) {
                finishIf(first != OK || (statusOf(body) & MORE_RESULTS) == 0);
            } else if (first == LOCAL_FILE) {
                isUploading = true;
            } else if (command.code != CHANGE_USER) {
                place = Place.COLUMNS;
            }
        }

        /** Reads the status of an OK packet, which follows two numbers of variable length. */
        private int statusOf(ByteBuffer body) {
            for (int number = 0; number < 2; number++) {
                int first = body.get() & 0xff;
                body.get(new byte[first < 0xfc ? 0 : first == 0xfe ? Long.BYTES : first - 0xfa]);
            }
            int status = body.getChar();
            dialect = (status & NO_BACKSLASH_ESCAPES) == 0 ? SqlText.Dialect.MYSQL : SqlText.Dialect.MYSQL_PLAIN;
            return status;
        }

        private void fail(Command command, ByteBuffer body) {
            int number = body.getChar();
            // MariaDB reports progress under this number.
            if (number != 0xffff) {
                command.request.setStatus(new Value.Signed(number));
                if (exchanges.wantsPayloads()) {
                    command.request.put("message", rest(body).replaceFirst("^#.{5}", ""));
                }
                finishIf(true);
            }
        }

        private void finishIf(boolean isOver) {
            if (isOver) {
                Exchange request = unanswered.remove().request;
                request.succeedUnlessFailed();
                place = Place.FIRST;
                exchanges.finish(request);
            }
        }
    }
}
