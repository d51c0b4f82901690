import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.AccessFlags;
import java.lang.classfile.Annotation;
import java.lang.classfile.AttributedElement;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.FieldModel;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Does picocli's reflection ahead of time. To read annotations and fields a JVM generates classes that the AOT cache
 * does not hold, which is two thirds of the time that a command line takes to read. So picocli's calls go to {@link
 * Reflected}, whose tables this writes from the same annotations.
 */
final class ReflectionTables {
    private static final ClassDesc REFLECTED = ClassDesc.of("Reflected");
    private static final ClassDesc ELEMENT = ClassDesc.of("java.lang.reflect.AnnotatedElement");
    private static final ClassDesc FIELD = ClassDesc.of("java.lang.reflect.Field");

    /** A class, field or method with one of picocli's annotations. Its name is as {@link Reflected} gives it. */
    private record Member(ClassModel owner, String name, Annotation annotation, Optional<FieldModel> field) {
        String ownerName() {
            return owner.thisClass().asInternalName().replace('/', '.');
        }
    }

    private final Map<ClassDesc, ClassModel> models = new HashMap<>();
    private final List<Member> members = new ArrayList<>();
    private final AnnotationClasses annotations = new AnnotationClasses(models::get);

    /** Notes a class's annotations, and gives the changes that it needs. */
    ClassTransform take(ClassModel model) {
        models.put(model.thisClass().asSymbol(), model);
        annotationOf(model).ifPresent(found -> members.add(new Member(model, "", found, Optional.empty())));
        for (FieldModel field : model.fields()) {
            String name = field.fieldName().stringValue();
            annotationOf(field).ifPresent(found -> members.add(new Member(model, name, found, Optional.of(field))));
        }
        for (MethodModel method : model.methods()) {
            String name = method.methodName().stringValue() + "()";
            annotationOf(method).ifPresent(found -> members.add(new Member(model, name, found, Optional.empty())));
        }
        boolean reflects = model.thisClass().asInternalName().startsWith("picocli/")
                || model.thisClass().asInternalName().endsWith("/Subcommands");
        return reflects ? opened().andThen(redirected()) : opened();
    }

    private static Optional<Annotation> annotationOf(AttributedElement element) {
        return element.findAttribute(Attributes.runtimeVisibleAnnotations()).stream()
                .flatMap(attribute -> attribute.annotations().stream())
                .filter(annotation -> annotation.classSymbol().packageName().equals("picocli"))
                .reduce((_, _) -> {
                    throw new IllegalArgumentException(element + " has two of picocli's annotations");
                });
    }

    /** Lets the tables name any class, and read and write the annotated fields. */
    private static ClassTransform opened() {
        return (builder, element) -> {
            if (element instanceof AccessFlags flags) {
                builder.withFlags(flags.flagsMask() | ClassFile.ACC_PUBLIC);
            } else if (element instanceof FieldModel field && annotationOf(field).isPresent()) {
                builder.transformField(field, (changed, part) -> {
                    if (part instanceof AccessFlags) {
                        changed.withFlags(ClassFile.ACC_PUBLIC);
                    } else {
                        changed.with(part);
                    }
                });
            } else {
                builder.with(element);
            }
        };
    }

    private static ClassTransform redirected() {
        return ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof InvokeInstruction call && receiverOf(call).orElse(null) instanceof ClassDesc receiver) {
                code.invokestatic(
                        REFLECTED, call.name().stringValue(), call.typeSymbol().insertParameterTypes(0, receiver));
            } else {
                code.with(element);
            }
        });
    }

    /** The type of the first argument of the method that stands for a call, if one does. */
    private static Optional<ClassDesc> receiverOf(InvokeInstruction call) {
        String name = call.owner().asInternalName() + "." + call.name();
        return name.matches("java/lang/.*\\.(getAnnotation|isAnnotationPresent)")
                ? Optional.of(ELEMENT)
                : Optional.of(FIELD).filter(_ -> name.matches("java/lang/reflect/Field\\.[gs]et"));
    }

    /** The classes to add, once all have been taken. */
    Map<ClassDesc, byte[]> classes(ClassFile format) throws IOException {
        try (InputStream template = Reflected.class.getResourceAsStream("Reflected.class")) {
            byte[] filled = format.transformClass(format.parse(template.readAllBytes()), (builder, element) -> {
                if (element instanceof MethodModel method && method.code().isEmpty()) {
                    builder.withMethodBody(
                            method.methodName(),
                            method.methodType(),
                            ClassFile.ACC_PRIVATE | ClassFile.ACC_STATIC,
                            code -> fill(method.methodName().stringValue(), code));
                } else {
                    builder.with(element);
                }
            });
            Map<ClassDesc, byte[]> all = new HashMap<>(annotations.made());
            all.put(REFLECTED, filled);
            return all;
        }
    }

    private void fill(String method, CodeBuilder code) {
        Stream<Member> fields = members.stream().filter(member -> member.field().isPresent());
        switch (method) {
            case "annotation" -> {
                select(code, members, (member, otherwise) -> {
                    code.aload(2).ldc(member.annotation().classSymbol()).if_acmpne(otherwise);
                    annotations.create(code, member.annotation());
                    code.areturn();
                });
                code.aconst_null().areturn();
            }
            case "read" -> {
                select(code, fields.toList(), (member, _) -> read(code, member));
                refuse(code);
            }
            default -> {
                select(code, fields.toList(), (member, _) -> write(code, member));
                refuse(code);
            }
        }
    }

    /** Writes a switch on the first two arguments. Each case is given the label that follows the switch. */
    private static void select(CodeBuilder code, List<Member> choices, BiConsumer<Member, Label> body) {
        MethodTypeDesc hashCode = MethodTypeDesc.of(CD_int);
        MethodTypeDesc equals = MethodTypeDesc.of(CD_boolean, CD_Object);
        Label otherwise = code.newLabel();
        List<SwitchCase> cases = choices.stream()
                .map(member ->
                        SwitchCase.of(member.ownerName().hashCode() ^ member.name().hashCode(), code.newLabel()))
                .toList();
        code.aload(0).invokevirtual(CD_String, "hashCode", hashCode);
        code.aload(1).invokevirtual(CD_String, "hashCode", hashCode).ixor().lookupswitch(otherwise, cases);
        for (int i = 0; i < cases.size(); i++) {
            Member member = choices.get(i);
            code.labelBinding(cases.get(i).target());
            code.aload(0).ldc(member.ownerName()).invokevirtual(CD_String, "equals", equals).ifeq(otherwise);
            code.aload(1).ldc(member.name()).invokevirtual(CD_String, "equals", equals).ifeq(otherwise);
            body.accept(member, otherwise);
        }
        code.labelBinding(otherwise);
    }

    private static void read(CodeBuilder code, Member member) {
        ClassDesc owner = member.owner().thisClass().asSymbol();
        ClassDesc type = member.field().orElseThrow().fieldTypeSymbol();
        code.aload(2).checkcast(owner).getfield(owner, member.name(), type);
        if (type.isPrimitive()) {
            code.invokestatic(boxOf(type), "valueOf", MethodTypeDesc.of(boxOf(type), type));
        }
        code.areturn();
    }

    private static void write(CodeBuilder code, Member member) {
        ClassDesc owner = member.owner().thisClass().asSymbol();
        ClassDesc type = member.field().orElseThrow().fieldTypeSymbol();
        code.aload(2).checkcast(owner).aload(3).checkcast(type.isPrimitive() ? boxOf(type) : type);
        if (type.isPrimitive()) {
            code.invokevirtual(boxOf(type), type.displayName() + "Value", MethodTypeDesc.of(type));
        }
        code.putfield(owner, member.name(), type).return_();
    }

    private static ClassDesc boxOf(ClassDesc primitive) {
        Class<?> type = Class.forPrimitiveName(primitive.displayName());
        return MethodType.methodType(type).wrap().returnType().describeConstable().orElseThrow();
    }

    private static void refuse(CodeBuilder code) {
        ClassDesc error = ClassDesc.of("java.lang.NoSuchFieldError");
        code.new_(error).dup().aload(1);
        code.invokespecial(error, "<init>", MethodTypeDesc.ofDescriptor("(Ljava/lang/String;)V")).athrow();
    }
}
