import static java.lang.constant.ConstantDescs.CD_Class;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.Annotation;
import java.lang.classfile.AnnotationElement;
import java.lang.classfile.AnnotationValue;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.MethodModel;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Plain classes that implement annotations, in place of the proxies that a JVM would generate as it runs. */
final class AnnotationClasses {
    private final Function<ClassDesc, ClassModel> models;
    private final Map<ClassDesc, byte[]> made = new HashMap<>();

    AnnotationClasses(Function<ClassDesc, ClassModel> models) {
        this.models = models;
    }

    /** The classes that the code from {@link #create} needs. */
    Map<ClassDesc, byte[]> made() {
        return made;
    }

    /** Writes code that leaves an instance of an annotation on the stack. */
    void create(CodeBuilder code, Annotation annotation) {
        ClassModel type = models.apply(annotation.classSymbol());
        ClassDesc plain = ClassDesc.of("Reflected" + annotation.classSymbol().displayName());
        made.computeIfAbsent(plain, _ -> implement(type, plain));
        code.new_(plain).dup().invokespecial(plain, INIT_NAME, MTD_void);
        for (AnnotationElement element : annotation.elements()) {
            MethodModel method = type.methods().stream()
                    .filter(each -> each.methodName().equalsString(element.name().stringValue()))
                    .findFirst()
                    .orElseThrow();
            assign(code.dup(), plain, method, element.value());
        }
    }

    /** Each element is a public field, which starts with its default. */
    private static byte[] implement(ClassModel type, ClassDesc plain) {
        List<MethodModel> elements = type.methods().stream()
                .filter(method -> (method.flags().flagsMask() & ClassFile.ACC_ABSTRACT) != 0)
                .toList();
        ClassDesc implemented = type.thisClass().asSymbol();
        return ClassFile.of().build(plain, builder -> {
            builder.withInterfaceSymbols(implemented);
            for (MethodModel element : elements) {
                String name = element.methodName().stringValue();
                ClassDesc value = element.methodTypeSymbol().returnType();
                builder.withField(name, value, ClassFile.ACC_PUBLIC);
                builder.withMethodBody(name, element.methodTypeSymbol(), ClassFile.ACC_PUBLIC, code -> code.aload(0)
                        .getfield(plain, name, value)
                        .return_(TypeKind.from(value)));
            }
            builder.withMethodBody("annotationType", MethodTypeDesc.of(CD_Class), ClassFile.ACC_PUBLIC, code -> code.ldc(implemented)
                    .areturn());
            builder.withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC, code -> {
                code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void);
                for (MethodModel element : elements) {
                    element.findAttribute(Attributes.annotationDefault())
                            .ifPresent(usual -> assign(code.aload(0), plain, element, usual.defaultValue()));
                }
                code.return_();
            });
        });
    }

    private static void assign(CodeBuilder code, ClassDesc plain, MethodModel element, AnnotationValue value) {
        ClassDesc type = element.methodTypeSymbol().returnType();
        load(code, type, value);
        code.putfield(plain, element.methodName().stringValue(), type);
    }

    private static void load(CodeBuilder code, ClassDesc type, AnnotationValue value) {
        switch (value) {
            case AnnotationValue.OfConstant constant -> code.loadConstant(constant.constant().constantValue());
            case AnnotationValue.OfClass named -> code.ldc(named.classSymbol());
            case AnnotationValue.OfEnum constant ->
                code.getstatic(type, constant.constantName().stringValue(), type);
            case AnnotationValue.OfArray array -> {
                code.loadConstant(array.values().size()).anewarray(type.componentType());
                for (int i = 0; i < array.values().size(); i++) {
                    load(code.dup().loadConstant(i), type.componentType(), array.values().get(i));
                    code.aastore();
                }
            }
            case AnnotationValue.OfAnnotation _ -> throw new IllegalArgumentException("an annotation holds another");
        }
    }
}
