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
import dev.dowse.arch.Architecture;
import dev.dowse.arch.x86.X86;
import dev.dowse.plan.Plan;
import dev.dowse.request.Request;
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
        "request, event wording",
        "wording,",
        "event..,",
        "linux..,",
        "service, event linux..",
        "binary.demangle binary.elf, linux.sys wording",
        "language.expr, abi event event.stream wording",
        "arch.., abi binary.elf language.expr linux.sys",
        "binary.dwarf, abi arch binary.elf binary.demangle language.expr linux.sys",
        "decode.wire decode.syscall, abi arch event.stream",
        "decode.protocol, event event.stream",
        "decode.connection, abi decode.protocol decode.wire event.. stage wording",
        "decode.runtime.., abi binary.elf decode.wire event linux.sys",
        "decode.stack, abi arch binary.. decode.runtime.. decode.wire event.. language.expr linux.. wording",
        "plan.., abi arch binary.. decode.syscall event.. language.expr linux.. request service wording",
        "language.script.syntax language.script.model, abi decode.syscall language.expr linux.sys request wording",
        "language.script.compile, abi arch binary.elf decode.syscall language.. linux.. plan.. request wording",
        "capture.rings, abi event.. linux.sys plan request",
        "capture.load, abi capture.rings event language.expr linux.. plan request wording",
        "capture.sources.., abi arch binary.elf capture.load capture.rings decode.stack decode.syscall decode.wire event.. language.expr linux.. plan plan.scope request service wording",
        "capture, abi binary.elf capture.. decode.stack decode.syscall decode.wire event linux.. plan plan.scope request wording",
        "stage stage.between stage.diff stage.leaks stage.locks stage.nest stage.profile stage.threads stage.top, abi event.. request wording",
        "stage.summary, abi decode.syscall event.. language.expr request stage wording",
        "stage.select, abi decode.syscall event.. plan plan.place request stage stage.summary wording",
        "stage.requests, event.. plan request stage wording",
        "stage.chain, event.. request stage..",
        "output.., decode.syscall event.. linux.sys request stage.summary wording",
        "decode, abi binary.elf capture capture.rings decode.. event.. language.expr linux.. plan plan.scope request service stage stage.chain stage.leaks stage.summary wording",
        "replay, event.. output.ctf request stage stage.chain stage.select wording",
        "export.model, event",
        "export.prometheus export.otlp, event export.model output request",
        "export, event.. export.. linux.proc plan request service stage stage.summary",
        "language.script.run, abi capture.sources decode.. event.. export.model language.. linux.. wording"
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
        slices().matching("dev.dowse.(**)")
                .should()
                .beFreeOfCycles()
                // The interface picks the host's implementation.
                .ignoreDependency(Architecture.class, X86.class)
                .check(LIBRARY);
        slices().matching("dev.dowse.output.(*)")
                .should()
                .notDependOnEachOther()
                .check(LIBRARY);
    }

    @Test
    void x86IsReachedOnlyThroughItsInterface() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.dowse.arch.x86")
                .and()
                .areNotAssignableTo(Architecture.class)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.dowse.arch.x86", "com.github.icedland..")
                .check(LIBRARY);
    }

    @Test
    void onlyTheAssemblersOfACaptureSeeTheWholePlan() {
        noClasses()
                .that()
                .resideInAPackage("dev.dowse.capture.sources..")
                .should()
                .dependOnClassesThat()
                .haveFullyQualifiedName(Request.class.getName())
                .orShould()
                .dependOnClassesThat()
                .haveFullyQualifiedName(Plan.class.getName())
                .check(LIBRARY);
    }

    @Test
    void noTwoClassesHaveOneName() {
        assertThat(LIBRARY.stream()
                        .filter(JavaClass::isTopLevelClass)
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("package-info")))
                .doesNotHaveDuplicates();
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
