package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Run;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Names and values in C++, Rust and Go, as their programmers write them. */
class LanguageTest extends EndToEnd {
    @ParameterizedTest
    @ValueSource(strings = {"names-g++", "names-clang++"})
    void cxx(String name) throws Exception {
        Run run = unharmed(
                events(
                        fixture(name),
                        "call:P:ns::Cache::get(qualified=n)",
                        "call:P:Cache::get(trailing=n, this->hits, this->capacity)",
                        "call:P:\"ns::Cache::operator()\"(functor=n)",
                        "call:P:\"ns::f(int)\"(overload=n)",
                        "call:P:ns::f(overloads=n)",
                        "call:P:ns::doubled<int>(instance=n)",
                        "call:P:ns::doubled(instances=n)",
                        "call:P:hidden(anonymous=n)",
                        "uprobe:P:ns::Cache::Cache(constructed=n)"),
                fixture(name));
        assertThat(run.outcomes("qualified")).isEqualTo(run.printed("ns::Cache::get"));
        assertThat(run.outcomes("trailing")).isEqualTo(run.printed("ns::Cache::get"));
        assertThat(run.trace().all("call", "ns::Cache::get")).hasSize(6);
        assertThat(run.trace().values("this->hits")).isEqualTo(List.of(json(10), json(11), json(12)));
        assertThat(run.trace().values("this->capacity")).containsOnly(json(64));
        assertThat(run.outcomes("functor")).isEqualTo(run.printed("ns::Cache::operator()"));
        assertThat(run.outcomes("overload")).isEqualTo(run.printed("ns::f(int)"));
        assertThat(run.outcomes("overloads"))
                .containsExactlyInAnyOrderElementsOf(both(run, "ns::f(int)", "ns::f(long,Cache)"));
        assertThat(run.outcomes("instance")).isEqualTo(run.printed("ns::doubled<int>"));
        assertThat(run.outcomes("instances"))
                .containsExactlyInAnyOrderElementsOf(both(run, "ns::doubled<int>", "ns::doubled<long>"));
        assertThat(run.outcomes("anonymous")).isEqualTo(run.printed("hidden"));
        assertThat(run.trace().values("constructed")).containsExactly(json(10));
    }

    private static List<String> both(Run run, String one, String other) {
        return Stream.concat(run.printed(one).stream(), run.printed(other).stream())
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mycrate", "mycrate-O0"})
    void rust(String name) throws Exception {
        Run run = unharmed(
                events(
                        fixture(name),
                        "call:P:mycrate::parse",
                        "call:P:mycrate::store::Counter::add(n, self->total)",
                        "call:P:mycrate::widen(generic=n)"),
                fixture(name));
        run.sawEveryCallOf("mycrate::parse", "mycrate::store::Counter::add");
        assertThat(run.trace().values("text")).isEqualTo(run.printedJson("text"));
        assertThat(run.trace().values("self->total")).containsExactly(json(100), json(101), json(103));
        assertThat(run.outcomes("generic")).isEqualTo(run.printed("mycrate::widen"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"goroutines", "goroutines-O0"})
    void go(String name) throws Exception {
        Run run = unharmed(
                events(
                        fixture(name),
                        "call:P:\"main.(*T).Get\"(n, p.base, p.label, main.counter)",
                        "call:P:main.greet",
                        "call:P:main.divide"),
                fixture(name));
        run.sawEveryCallOf("main.(*T).Get", "main.greet");
        assertThat(run.trace().values("p.base")).containsOnly(json(1000));
        assertThat(run.trace().values("p.label")).containsOnly(json("shelf"));
        assertThat(run.trace().values("main.counter")).containsExactly(json(41), json(42), json(43));
        assertThat(run.trace().values("name")).isEqualTo(run.printedJson("name"));
        assertThat(run.trace().all("call", "main.divide"))
                .extracting(call -> call.get("ret"))
                .isEqualTo(run.printedJson("main.divide"));
    }
}
