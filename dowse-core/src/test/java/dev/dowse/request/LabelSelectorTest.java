package dev.dowse.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LabelSelectorTest {
    private static final Map<String, String> LABELS = Map.of("app", "web", "example.com/tier", "front", "bare", "");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '' | true
            app=web | true
            app == web , example.com/tier | true
            app=web,zone=a | false
            app!=web | false
            zone!=a | true
            app in (db, web) | true
            app notin (db,web) | false
            zone notin (a,b) | true
            !app | false
            !zone,bare= | true
            app= | false
            """)
    void matchesAsKubernetesDoesAndIsWrittenAsItIsRead(String text, boolean matches) {
        LabelSelector selector = LabelSelector.parse(text);
        assertThat(selector.matches(LABELS)).isEqualTo(matches);
        assertThat(LabelSelector.parse(selector.toString())).isEqualTo(selector);
    }

    @ParameterizedTest
    @ValueSource(strings = {"app=web,", "app web", "app in web", "app in ()", "=web", "app:web", "!app=web"})
    void anythingElseIsRefused(String text) {
        assertThatThrownBy(() -> LabelSelector.parse(text)).isInstanceOf(RequestException.class);
    }
}
