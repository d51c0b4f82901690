package dev.dowse.binary.demangle;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceNameTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            _ZNK2ns5Cache3getEiPKc | ns::Cache::get | (int, char const*) const
            _ZNO2ns5CacheclEi | ns::Cache::operator() | (int) &&
            _ZN12_GLOBAL__N_14stepEi | (anonymous namespace)::step | (int)
            _ZN2ns5Cache4nameB5cxx11Ev | ns::Cache::name | ()
            _Z3maxIiERKT_S2_S2_ | max<int> | (int const&, int const&)
            _ZNSt6vectorIiSaIiEE9push_backEOi | std::vector<int, std::allocator<int> >::push_back | (int&&)
            _ZN2ns5CachelsIiEEbT_ | ns::Cache::operator<< <int> | (int)
            _ZN2ns5CachegtIiEEbT_ | ns::Cache::operator><int> | (int)
            _ZN2ns5CachenaEm | ns::Cache::operator new[] | (unsigned long)
            _ZN2ns5CachecvPFviEEv | ns::Cache::operator void (*)(int) | ()
            _Zli3_kmy | operator"" _km | (unsigned long long)
            _Z2arIiERA3_iT_ | ar<int> | (int)
            _Z3fppIiEPFPFPccEiET_ | fpp<int> | (int)
            _Z2mpIiEMN2ns5CacheEKFiiPKcET_ | mp<int> | (int)
            _Z2ltILi1EENSt9enable_ifIXltT_Li3EEvE4typeEv | lt<1> | ()
            _Z2geILi2EENSt9enable_ifIXgeT_Li1EEvE4typeEv | ge<2> | ()
            _ZZNK1A1fEvENKUliE_clEi | A::f() const::{lambda(int)#1}::operator() | (int) const
            _ZThn8_N1A1fEv | non-virtual thunk to A::f | ()
            _ZTW5count | TLS wrapper function for count | ''
            _ZZ1fvE5count | f()::count | ''
            """)
    void cppHasParametersOnlyInItsFullName(String symbol, String plain, String parameters) {
        assertThat(SourceName.of(symbol)).isEqualTo(new SourceName(plain, plain + parameters));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "f", "malloc", "main.(*T).Get", "_Z", "_Znonsense", "_R", "_Read", "a%zz%0a%2"})
    void anythingElseIsItsOwnName(String symbol) {
        assertThat(SourceName.of(symbol)).isEqualTo(new SourceName(symbol, symbol));
    }

    @ParameterizedTest
    @CsvSource({"gopkg.in/yaml%2ev3.Marshal, gopkg.in/yaml.v3.Marshal", "a/caf%c3%a9.F, a/café.F"})
    void goEscapesAreUndone(String symbol, String name) {
        assertThat(SourceName.of(symbol)).isEqualTo(new SourceName(name, name));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            malloc | malloc | malloc
            max<a::B> | max | max<a::B>
            std::vector<int, std::allocator<int> >::push_back | std::vector::push_back | push_back
            (anonymous namespace)::step | (anonymous namespace)::step | step
            A<int>::operator< | A::operator< | operator<
            A<int>::operator< <int> | A::operator< | operator< <int>
            std::operator<< <a::B> | std::operator<< | operator<< <a::B>
            A<int>::operator>><int> | A::operator>> | operator>><int>
            A<int>::operator-> | A::operator-> | operator->
            A<int>::operator<=> | A::operator<=> | operator<=>
            A<int>::operator[] | A::operator[] | operator[]
            A<int>::operator new[] | A::operator new[] | operator new[]
            A::operator std::vector<int> | A::operator std::vector | operator std::vector<int>
            A::operator bool()::B::f | A::operator bool()::B::f | f
            f<&A::operator<, 1> | f | f<&A::operator<, 1>
            f()::{lambda(a::B)#1} | f()::{lambda(a::B)#1} | {lambda(a::B)#1}
            <a::Vec<T> as b::From<U>>::from<V> | <a::Vec as b::From>::from | from<V>
            <&[u8] as a::Read>::read | <&[u8] as a::Read>::read | read
            a::g<fn(u8) -> b::C> | a::g | g<fn(u8) -> b::C>
            a::operator<u8> | a::operator | operator<u8>
            main.Map[...] | main.Map | main.Map[...]
            main.(*List[go.shape.[]int]).Push | main.(*List).Push | main.(*List[go.shape.[]int]).Push
            """)
    void aNameHasShorterForms(String plain, String withoutTemplates, String last) {
        assertThat(SourceName.withoutTemplates(plain)).isEqualTo(withoutTemplates);
        assertThat(SourceName.lastComponent(plain)).isEqualTo(last);
    }

    @Property
    void anySymbolHasAName(@ForAll String tail) {
        for (String prefix : List.of("", "%", "_Z", "_ZN", "_R")) {
            SourceName name = SourceName.of(prefix + tail);
            assertThat(name.full()).startsWith(name.plain());
        }
    }

    @Test
    void aSymbolThatDoublesItsTextAtEveryStepStaysAsItIs() {
        StringBuilder symbol = new StringBuilder("_Z1f1A1BIS_S_E");
        for (int step = 1; step < 36; step++) {
            String last = "S" + Integer.toString(step, 36).toUpperCase(Locale.ROOT) + "_";
            symbol.append("S0_I" + last + last + "E");
            if (step == 2) {
                assertThat(SourceName.of(symbol.toString()).full()).startsWith("f(A, B<A, A>, B<B<A, A>, B<A, A> >");
            }
        }
        assertThat(SourceName.of(symbol.toString()).full()).isEqualTo(symbol.toString());
    }

    @Property
    void anyTextCanBeShortened(@ForAll("punctuation") String text) {
        assertThat(SourceName.withoutTemplates(text)).hasSizeLessThanOrEqualTo(text.length());
        assertThat(text).endsWith(SourceName.lastComponent(text));
        SourceName name = CppDeclaration.nameIn(text);
        assertThat(name.full()).startsWith(name.plain());
    }

    @Provide
    Arbitrary<String> punctuation() {
        return Arbitraries.of(
                        "operator", " const", "[abi:", "::", "a", " ", "<", ">", "(", ")", "[", "]", "{", "}", "-", "&")
                .list()
                .ofMaxSize(20)
                .map(parts -> String.join("", parts));
    }
}
