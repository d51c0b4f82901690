package dev.dowse.event;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoutesTest {
    @ParameterizedTest
    @CsvSource({
        "GET /, GET /",
        "GET /api/v2/orders/17/, GET /api/v2/orders/{id}/",
        "PUT /a/123e4567-e89b-12d3-a456-426614174000/2027-01-04, PUT /a/{id}/{id}",
        "GET /img/9f86d081.png, GET /img/{id}.png",
        "GET /keys/01ARZ3NDEKTSV4RRFFQ69G5FAV, GET /keys/{id}",
        "GET /oauth2/feed/facade/1.5/jquery-3.7.1.min.js, GET /oauth2/feed/facade/1.5/jquery-3.7.1.min.js"
    })
    void idsInAPathAreFolded(String name, String route) {
        assertThat(Routes.ofPath(name)).isEqualTo(route);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            select a, b from t where c in (?, ?,?)    | select a, b from t where c in (?, ...)
            select a from t where c in (?)            | select a from t where c in (?, ...)
            insert into t values ($1, $2), ($3, $4)   | insert into t values (?, ...), ...
            insert into t values (?, now(), ?)        | insert into t values (?, now(), ?)
            select ?, ? from t group by ?, ?          | select ?, ? from t group by ?, ?
            """)
    void listsInAStatementAreFolded(String name, String route) {
        assertThat(Routes.ofStatement(name)).isEqualTo(route);
    }
}
