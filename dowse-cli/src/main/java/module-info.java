/** The dowse command. Being a module, it can use only what the library exports. */
module dev.dowse.cli {
    requires dev.dowse;
    requires info.picocli;
    requires jdk.net;

    opens dev.dowse.cli to
            info.picocli;
}
