package dev.dowse.binary.dwarf;

import dev.dowse.linux.sys.Die;

/** The numbers of the DWARF standard that are used here. */
final class Dw {
    static final int TAG_ARRAY = 0x01;
    static final int TAG_CLASS = 0x02;
    static final int TAG_ENUMERATION = 0x04;
    static final int TAG_PARAMETER = 0x05;
    static final int TAG_BLOCK = 0x0b;
    static final int TAG_MEMBER = 0x0d;
    static final int TAG_POINTER = 0x0f;
    static final int TAG_REFERENCE = 0x10;
    static final int TAG_STRUCTURE = 0x13;
    static final int TAG_SUBROUTINE_TYPE = 0x15;
    static final int TAG_TYPEDEF = 0x16;
    static final int TAG_UNION = 0x17;
    static final int TAG_MORE_PARAMETERS = 0x18;
    static final int TAG_INHERITANCE = 0x1c;
    static final int TAG_INLINED = 0x1d;
    static final int TAG_SUBRANGE = 0x21;
    static final int TAG_BASE = 0x24;
    static final int TAG_CONST = 0x26;
    static final int TAG_ENUMERATOR = 0x28;
    static final int TAG_SUBPROGRAM = 0x2e;
    static final int TAG_VARIANT_PART = 0x33;
    static final int TAG_VARIABLE = 0x34;
    static final int TAG_VOLATILE = 0x35;
    static final int TAG_RESTRICT = 0x37;
    static final int TAG_NAMESPACE = 0x39;
    static final int TAG_UNSPECIFIED = 0x3b;
    static final int TAG_IMPORTED_UNIT = 0x3d;
    static final int TAG_RVALUE_REFERENCE = 0x42;
    static final int TAG_ATOMIC = 0x47;
    static final int TAG_GNU_PARAMETER_PACK = 0x4108;

    static final int AT_LOCATION = 0x02;
    static final int AT_NAME = 0x03;
    static final int AT_BYTE_SIZE = 0x0b;
    static final int AT_BIT_OFFSET = 0x0c;
    static final int AT_BIT_SIZE = 0x0d;
    static final int AT_LOW_PC = 0x11;
    static final int AT_LANGUAGE = 0x13;
    static final int AT_IMPORT = 0x18;
    static final int AT_COMP_DIR = 0x1b;
    static final int AT_CONST_VALUE = 0x1c;
    static final int AT_INLINE = 0x20;
    static final int AT_PRODUCER = 0x25;
    static final int AT_UPPER_BOUND = 0x2f;
    static final int AT_ABSTRACT_ORIGIN = 0x31;
    static final int AT_ARTIFICIAL = 0x34;
    static final int AT_CALLING_CONVENTION = 0x36;
    static final int AT_COUNT = 0x37;
    static final int AT_MEMBER_LOCATION = 0x38;
    static final int AT_DECL_COLUMN = 0x39;
    static final int AT_DECL_FILE = 0x3a;
    static final int AT_DECL_LINE = 0x3b;
    static final int AT_DECLARATION = 0x3c;
    static final int AT_ENCODING = 0x3e;
    static final int AT_EXTERNAL = 0x3f;
    static final int AT_FRAME_BASE = 0x40;
    static final int AT_SPECIFICATION = 0x47;
    static final int AT_TYPE = 0x49;
    static final int AT_VARIABLE_PARAMETER = 0x4b;
    static final int AT_VIRTUALITY = 0x4c;
    static final int AT_ENTRY_PC = 0x52;
    static final int AT_RANGES = 0x55;
    static final int AT_CALL_COLUMN = 0x57;
    static final int AT_CALL_FILE = 0x58;
    static final int AT_CALL_LINE = 0x59;
    static final int AT_SIGNATURE = 0x69;
    static final int AT_DATA_BIT_OFFSET = 0x6b;
    static final int AT_LINKAGE_NAME = 0x6e;
    static final int AT_DWO_NAME = 0x76;
    static final int AT_CALL_ALL_CALLS = 0x7a;
    static final int AT_ALIGNMENT = 0x88;
    static final int AT_DELETED = 0x8a;
    static final int AT_DEFAULTED = 0x8b;
    static final int AT_MIPS_LINKAGE_NAME = 0x2007;
    static final int AT_GNU_VECTOR = 0x2107;
    static final int AT_GNU_ALL_CALL_SITES = 0x2117;
    static final int AT_GNU_DWO_NAME = 0x2130;
    static final int AT_GNU_ENTRY_VIEW = 0x2138;

    /** How far to follow references, which damaged data can make circular. */
    static final int MAX_DEPTH = 200;

    private Dw() {}

    static boolean isAggregate(int tag) {
        return tag == TAG_STRUCTURE || tag == TAG_CLASS || tag == TAG_UNION;
    }

    static int number(Die die, int attribute) {
        return (int) die.number(attribute).orElse(0);
    }

    /** The abstract entry that an entry is an instance of, or else the entry itself. */
    static Die origin(Die instance) {
        Die die = instance;
        Die origin = die.ownReference(AT_ABSTRACT_ORIGIN);
        for (int depth = 0; origin != null && depth < MAX_DEPTH; depth++) {
            die = origin;
            origin = die.ownReference(AT_ABSTRACT_ORIGIN);
        }
        return die;
    }
}
