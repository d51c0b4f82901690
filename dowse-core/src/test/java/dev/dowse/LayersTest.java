package dev.dowse;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.GeneralCodingRules.NO_CLASSES_SHOULD_ACCESS_STANDARD_STREAMS;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The layers of docs/architecture.md. */
class LayersTest {
    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.dowse");

    /** A package is named without {@code dev.dowse}, and stands for itself alone unless it ends in two dots. */
    @ParameterizedTest
    @CsvSource({
        "request,",
        "event..,",
        "linux..,",
        "binary.demangle binary.elf, linux.sys",
        "language.expr, abi event.stream",
        "arch.., abi binary.elf language.expr linux.sys",
        "binary.dwarf, arch.. binary.elf binary.demangle language.expr linux.sys",
        "decode.wire decode.syscall, abi event.stream",
        "decode.stack, abi arch.. binary.. decode.wire event.. language.expr linux..",
        "plan.., abi arch.. binary.. decode.syscall event.. language.expr linux.. request",
        "language.script.syntax language.script.model, abi language.expr request",
        "language.script.compile, abi arch.. binary.elf language.. plan.. request",
        "capture.., abi binary.elf decode.stack decode.syscall decode.wire event.. language.expr linux.. plan.. request",
        "stage.., abi event.. request",
        "output.., decode.syscall event.. linux.sys request stage.summary",
        "decode, abi binary.elf capture.. decode.. event.. language.expr linux.. plan.. request stage..",
        "replay, abi decode.syscall event.. output.ctf plan.. request stage..",
        "language.script.run, abi capture.. decode.. event.. language.. linux.sys"
    })
    void aPackageUsesOnlyThoseBelowIt(String names, String allowed) {
        classes()
                .that()
                .resideInAnyPackage(packages(names))
                .should()
                .onlyDependOnClassesThat(resideOutsideOfPackage("dev.dowse..")
                        .or(resideInAnyPackage(packages(allowed == null ? names : names + " " + allowed))))
                .check(LIBRARY);
    }

    private static String[] packages(String names) {
        return Arrays.stream(names.split(" ", -1)).map("dev.dowse."::concat).toArray(String[]::new);
    }

    @Test
    void thereAreNoCyclesAndFormatsDoNotUseEachOther() {
        slices().matching("dev.dowse.(**)").should().beFreeOfCycles().check(LIBRARY);
        slices().matching("dev.dowse.output.(*)")
                .should()
                .notDependOnEachOther()
                .check(LIBRARY);
    }

    @Test
    void onlySysMakesForeignCalls() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.dowse.linux.sys")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("java.lang.foreign")
                .check(LIBRARY);
    }

    @Test
    void theLibraryNeitherPrintsNorExits() {
        NO_CLASSES_SHOULD_ACCESS_STANDARD_STREAMS.check(LIBRARY);
        noClasses().should().callMethod(System.class, "exit", int.class).check(LIBRARY);
    }

    /** NullAway checks only these. */
    @Test
    void everyPackageIsNullMarked() {
        assertThat(LIBRARY.stream()
                        .map(JavaClass::getPackage)
                        .distinct()
                        .filter(p -> !p.getName().equals("dev.dowse.abi")))
                .allMatch(p -> p.isAnnotatedWith(NullMarked.class));
    }
}
