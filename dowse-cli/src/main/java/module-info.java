/** The dowse command. Being a module, it can use only what the library exports. */
module dev.dowse.cli {
    requires dev.dowse;
    requires info.picocli;

    opens dev.dowse.cli to
            info.picocli;
}
