import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeModel;
import java.lang.classfile.CodeTransform;
import java.lang.constant.ClassDesc;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Changes the jars in a folder, in place, so that the AOT cache can hold their classes. */
final class FitForCache {
    private static final ClassFile FORMAT = ClassFile.of(
            ClassFile.StackMapsOption.GENERATE_STACK_MAPS,
            ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.defaultResolver()
                    .orElse(ClassHierarchyResolver.ofResourceParsing(FitForCache.class.getClassLoader()))
                    .cached()));

    private FitForCache() {}

    public static void main(String[] args) throws IOException {
        ReflectionTables tables = new ReflectionTables();
        rewrite(Path.of(args[0], "picocli.jar"), model -> upgrade().andThen(tables.take(model)));
        rewrite(Path.of(args[0], "protobuf-javalite.jar"), FitForCache::withoutAndroid);
        rewrite(Path.of(args[0], "dowse-core.jar"), Unlinking::new);
        rewrite(Path.of(args[0], "dowse-cli.jar"), model -> new Unlinking(model).andThen(tables.take(model)));
        add(Path.of(args[0], "dowse-cli.jar"), tables.classes(FORMAT));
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
    private static ClassTransform upgrade() {
        ClassTransform newVersion = (builder, element) -> builder.with(
                element instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0) : element);
        return newVersion.andThen(ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL));
    }

    /** protobuf looks for Android's classes as it starts, and a class that is not found opens every jar. */
    private static ClassTransform withoutAndroid(ClassModel model) {
        return ClassTransform.transformingMethods(
                method -> model.thisClass().name().equalsString("com/google/protobuf/Android")
                        && method.methodName().equalsString("getClassForName"),
                (method, element) -> {
                    if (element instanceof CodeModel) {
                        method.withCode(code -> code.aconst_null().areturn());
                    } else {
                        method.with(element);
                    }
                });
    }

    /** Adds classes of the unnamed package. */
    private static void add(Path file, Map<ClassDesc, byte[]> classes) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(file)) {
            for (Map.Entry<ClassDesc, byte[]> each : classes.entrySet()) {
                Files.write(jar.getPath("/", each.getKey().displayName() + ".class"), each.getValue());
            }
        }
    }

    /** The jar's classes, and all that they use, have to be on the class path. */
    private static void rewrite(Path file, Function<ClassModel, ClassTransform> transform) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(file);
                Stream<Path> files = Files.walk(jar.getPath("/"))) {
            for (Path each : files.filter(path -> path.toString().matches("[^-]*\\.class")).toList()) {
                ClassModel model = FORMAT.parse(each);
                Files.write(each, FORMAT.transformClass(model, transform.apply(model)));
            }
        }
    }
}
