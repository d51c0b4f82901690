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

/** Changes the jars in a folder, in place, so that the AOT cache can hold their classes. */
final class FitForCache {
    private FitForCache() {}

    public static void main(String[] args) throws IOException {
        upgrade(Path.of(args[0], "picocli.jar"));
        unseal(Path.of(args[0], "xz.jar"));
    }

    /** A JVM does not start from a cache with a sealed package whose jar is no longer where the cache was made. */
    private static void unseal(Path file) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(file)) {
            Path manifest = jar.getPath("/META-INF/MANIFEST.MF");
            Files.writeString(manifest, Files.readString(manifest).replace("Sealed: true", "Sealed: false"));
        }
    }

    /**
     * Rewrites classes as Java 8 class files with stack maps. picocli is compiled for Java 5. The cache leaves out such
     * classes and all that are linked to them, which doubles the time that dowse takes to start.
     */
    private static void upgrade(Path picocli) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(picocli);
                Stream<Path> files = Files.walk(jar.getPath("/picocli"))) {
            ClassFile classes = ClassFile.of(
                    ClassFile.StackMapsOption.GENERATE_STACK_MAPS,
                    ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.defaultResolver()
                            .orElse(ClassHierarchyResolver.ofResourceParsing(FitForCache.class.getClassLoader()))));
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
