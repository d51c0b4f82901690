package dev.dowse.e2e.support;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.provider.AnnotationBasedArgumentsProvider;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/** The builds of a fixture that a test is run on. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ArgumentsSource(Builds.Provider.class)
public @interface Builds {
    String[] usual();

    /** Only with {@code --all}. */
    String[] thorough();

    final class Provider extends AnnotationBasedArgumentsProvider<Builds> {
        @Override
        protected Stream<Arguments> provideArguments(
                ParameterDeclarations parameters, ExtensionContext context, Builds builds) {
            Stream<String> more = Boolean.getBoolean(Runner.THOROUGH) ? Stream.of(builds.thorough()) : Stream.empty();
            return Stream.concat(Stream.of(builds.usual()), more).map(Arguments::of);
        }
    }
}
