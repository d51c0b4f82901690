import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Rewrites a jar's classes, in place, as Java 8 class files with stack maps.
 *
 * <p>picocli is compiled for Java 5. The AOT cache leaves out such classes and all that are linked to them, which
 * doubles the time that dowse takes to start.
 */
final class UpgradeClasses {
    private UpgradeClasses() {}

    public static void main(String[] args) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(Path.of(args[0]));
                Stream<Path> files = Files.walk(jar.getPath("/picocli"))) {
            ClassFile classes = ClassFile.of(
                    ClassFile.StackMapsOption.GENERATE_STACK_MAPS,
                    ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.defaultResolver()
                            .orElse(ClassHierarchyResolver.ofResourceParsing(UpgradeClasses.class.getClassLoader()))));
            ClassTransform newVersion = (builder, element) -> builder.with(
                    element instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0) : element);
            ClassTransform upgrade =
                    newVersion.andThen(ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL));
            for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
                Files.write(file, classes.transformClass(classes.parse(file), upgrade));
            }
        }
    }
}
