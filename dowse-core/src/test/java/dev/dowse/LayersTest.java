package dev.dowse;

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
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The layers of docs/architecture.md. */
class LayersTest {
    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.dowse");

    @ParameterizedTest
    @CsvSource({
        "sys,",
        "request,",
        "event,",
        "process,",
        "stream, event",
        "output, event request stream summary",
        "profile, stream event",
        "summary, abi event request stream",
        "ctf, event stream sys syscall",
        "binary, sys",
        "wire, abi stream",
        "syscall, abi stream wire",
        "expr, abi stream",
        "code, abi binary expr sys",
        "dwarf, binary code expr sys",
        "place, binary code dwarf expr request sys",
        "stack, abi binary code dwarf event expr process stream sys wire",
        "kernel, abi code expr sys",
        "plan, abi binary code dwarf event expr kernel place process request stream sys syscall",
        "capture, abi binary event expr kernel plan process request stack stream sys syscall wire",
        "decode, abi binary capture event expr plan process profile request stack stream summary sys syscall wire",
        "script.syntax, expr request",
        "script.model, abi expr",
        "script.compile, abi binary code expr kernel place plan request script.model script.syntax",
        "script.run, abi capture decode event expr script.model stream sys wire",
        "replay, abi ctf event place plan profile request stream summary syscall"
    })
    void aPackageUsesOnlyThoseBelowIt(String name, String allowed) {
        String[] packages = Stream.concat(
                        Stream.of(
                                "java..",
                                "org.jspecify..",
                                "com.fasterxml..",
                                "com.google.protobuf..",
                                "com.github.icedland..",
                                "org.tukaani.."),
                        Arrays.stream((allowed == null ? name : name + " " + allowed).split(" ", -1))
                                .map(other -> "dev.dowse." + other + ".."))
                .toArray(String[]::new);
        classes()
                .that()
                .resideInAPackage("dev.dowse." + name + "..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(packages)
                .check(LIBRARY);
    }

    @Test
    void thereAreNoCyclesAndFormatsDoNotUseEachOther() {
        slices().matching("dev.dowse.(*)..").should().beFreeOfCycles().check(LIBRARY);
        slices().matching("dev.dowse.output.(*)")
                .should()
                .notDependOnEachOther()
                .check(LIBRARY);
    }

    @Test
    void onlySysMakesForeignCalls() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.dowse.sys")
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
