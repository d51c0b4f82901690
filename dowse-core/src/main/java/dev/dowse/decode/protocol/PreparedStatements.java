package dev.dowse.decode.protocol;

import java.util.LinkedHashMap;
import java.util.SequencedMap;

/** The statements that a connection has prepared, by their names or ids. Those least lately used make room. */
final class PreparedStatements {
    private static final int MOST = 2048;
    private static final int BYTES_FOR_ENTRY = 100;

    /** A statement, whose text as it was sent is empty unless payloads are wanted. */
    record Statement(String name, String text) {
        /** One that was prepared before the trace began, of which only the client's name for it is known. */
        static Statement unknown(String key) {
            return new Statement("(prepared earlier" + (key.isEmpty() ? "" : " as " + key) + ")", "");
        }

        static Statement of(String sql, SqlText.Dialect dialect, Exchanges exchanges) {
            return new Statement(SqlText.withoutLiterals(sql, dialect), exchanges.wantsPayloads() ? sql : "");
        }

        Exchange exchange(Moment began, String prefix) {
            Exchange exchange = new Exchange(began, prefix + name);
            if (!text.isEmpty()) {
                exchange.put("statement", text);
            }
            return exchange;
        }
    }

    private final SequencedMap<String, Statement> byKey = new LinkedHashMap<>(2, 0.75f, true);
    private int footprint;

    void put(String key, Statement statement) {
        remove(key);
        byKey.put(key, statement);
        footprint += sizeOf(key, statement);
        if (byKey.size() > MOST) {
            remove(byKey.firstEntry().getKey());
        }
    }

    Statement get(String key) {
        Statement known = byKey.get(key);
        return known == null ? Statement.unknown(key) : known;
    }

    void remove(String key) {
        Statement gone = byKey.remove(key);
        footprint -= gone == null ? 0 : sizeOf(key, gone);
    }

    private static int sizeOf(String key, Statement statement) {
        return BYTES_FOR_ENTRY + key.length() + statement.name.length() + statement.text.length();
    }

    int footprint() {
        return footprint;
    }
}
