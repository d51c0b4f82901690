package dev.dowse.cli.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LttngSyntaxTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /bin/app:parse             | uprobe:/bin/app:parse
            elf:/bin/app:ns::parse     | uprobe:/bin/app:ns::parse
            sdt:/my apps/a:server:done | usdt:"/my apps/a":server:done
            """)
    void placesBecomeProbes(String place, String event) {
        assertThat(LttngSyntax.userProbe(place)).isEqualTo(event);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            $ctx.procname == "web*"     | startswith($comm, "web")
            name != "a*" && $ctx.cpu_id | !startswith(name, "a") && $cpu
            name == "a\\*"              | name == "a*"
            """)
    void filtersKeepTheirMeaning(String filter, String condition) {
        assertThat(LttngSyntax.condition(filter)).isEqualTo(condition);
    }

    @Test
    void eachEventOfAListGetsTheFilter() {
        assertThat(LttngSyntax.filtered("read,call:a:f(x, y)", "pid > 1"))
                .isEqualTo("read if pid > 1,call:a:f(x, y) if pid > 1");
    }

    @Test
    void whatWouldChangeItsMeaningIsRefused() {
        assertThatThrownBy(() -> LttngSyntax.condition("name == \"*.c\""))
                .hasMessageContaining("can only end a string");
        assertThatThrownBy(() -> LttngSyntax.condition("$ctx.vuid == 0")).hasMessageContaining("$ctx.vuid");
        assertThatThrownBy(() -> LttngSyntax.filtered("read if fd", "count")).hasMessageContaining("of its own");
    }
}
