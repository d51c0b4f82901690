package dev.dowse.decode.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlTextTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            POSTGRES    | select t1.a$2, "Col 1" from t1 where b = $1;  | select t1.a$2, "Col 1" from t1 where b = $1
            POSTGRES    | values (1, .5, 1e-3, 0xff, 'a''b', 'c\\')     | values (?, ?, ?, ?, ?, ?)
            POSTGRES    | select e'a\\'b', x'ff', $$a'b$$, $t$ $$ $t$ a | select ?, ?, ?, ? a
            POSTGRES    | /* a /* b */ 'c */ select 1 -- d              | select ?
            POSTGRES    | select 'it\\'s secret'                        | select ?
            POSTGRES    | select 'never closed, secret                  | select ?
            POSTGRES    | ;                                             | (empty)
            MYSQL       | select "a\\"b", 'c\\' d', `e 1` from t # f    | select ?, ?, `e 1` from t
            MYSQL       | select 1--2, _utf8'a', N'b' /* /* */ c        | select ?--?, _utf8?, ? c
            MYSQL_PLAIN | select 'a\\', 'secret'                        | select ?, ?
            """)
    void literalsAndCommentsAreLeftOut(SqlText.Dialect dialect, String sql, String name) {
        assertThat(SqlText.withoutLiterals(sql, dialect)).isEqualTo(name);
    }
}
