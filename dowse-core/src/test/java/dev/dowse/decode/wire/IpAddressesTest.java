package dev.dowse.decode.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IpAddressesTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "::",
                "::1",
                "1::",
                "2001:db8::1:0:0:1",
                "2001:0:0:1::1",
                "2001:db8:0:1:1:1:1:1",
                "fe80::a:bc:def"
            })
    void version6IsInItsShortestForm(String text) throws UnknownHostException {
        ByteBuffer address = ByteBuffer.wrap(InetAddress.getByName(text).getAddress());
        assertThat(IpAddresses.appendV6(address, 0, new StringBuilder())).hasToString(text);
    }
}
