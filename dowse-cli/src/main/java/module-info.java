/** The dowse command. Being a module, it can use only what the library exports. */
module dev.dowse.cli {
    requires dev.dowse;
    requires info.picocli;
    requires jdk.net;
    requires org.apache.commons.io;
    requires org.jline.terminal;

    opens dev.dowse.cli to
            info.picocli;
    opens dev.dowse.cli.documents to
            info.picocli;
    opens dev.dowse.cli.inspect to
            info.picocli;
    opens dev.dowse.cli.options to
            info.picocli;
    opens dev.dowse.cli.script to
            info.picocli;
    opens dev.dowse.cli.session to
            info.picocli;
    opens dev.dowse.cli.trace to
            info.picocli;
}
