package dev.dowse.e2e;

import static dev.dowse.e2e.support.Browser.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Browser;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.WheelInput;

/** The html format, in Chromium. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PageTest extends EndToEnd {
    private static final String WORKERS = fixture("workers");

    /** The middle of the first thread's first lane, from the canvas's top. */
    private static final int FIRST_LANE = 38;

    /** The width of the threads' names, left of the events. */
    private static final int NAMES = 190;

    private final Browser browser = new Browser();

    @AfterEach
    void thePageHadNoErrors() {
        browser.hasNoComplaints();
    }

    @AfterAll
    void closeBrowser() {
        browser.close();
    }

    private void open(String command, Object... arguments) throws IOException {
        start(DOWSE, command, "-o", "page.html", List.of(arguments)).succeeds();
        browser.open(folder.resolve("page.html"));
    }

    /** The frames that are drawn, parents first, as "name: value, share". */
    private List<String> frames() {
        return browser.texts("#flame g > title");
    }

    private WebElement frame(String name) {
        String selector = "#flame g[name='" + name + "'] > rect[width]";
        until(() -> browser.texts(selector), found -> !found.isEmpty());
        return browser.find(selector);
    }

    private List<String> firstRow() {
        return browser.texts("tbody tr:first-child td");
    }

    @Test
    void requestsHaveRowsThatLeadToTheTimeline() throws Exception {
        open("trace", "-e", "http if role == \"server\"", "/usr/bin/python3", fixture("python/greeter.py"));
        browser.follow("Summary");
        browser.follow("POST /shop.Greeter/Count");
        assertThat(browser.text("#details")).contains("grpc_status: 0");
    }

    @Test
    void aClickOnTheTimelineShowsArgumentsAndStack() throws Exception {
        String pause = "select.select([], [], [], 0.3)";
        String program = "import ctypes, select; " + pause + "; ctypes.CDLL(None).usleep(250000); " + pause;
        open("trace", "--stack", "-e", "clock_nanosleep", "/usr/bin/python3", "-c", program);
        assertThat(browser.text("#facts")).contains("1 event delivered, 0 lost");
        assertThat(browser.texts("#warnings li")).isEmpty();

        // The summary's link puts the event in the middle of the view, since there is time on both sides of it.
        browser.follow("Summary");
        browser.follow("clock_nanosleep");
        WebElement canvas = browser.find("#timeline");
        canvas.sendKeys(Keys.ESCAPE);
        assertThat(browser.find("#details").isDisplayed()).isFalse();
        int bottom = browser.find("#timeline-scroller").getRect().getHeight();
        int height = until(() -> canvas.getRect().getHeight(), pixels -> pixels == bottom);
        browser.actions()
                .moveToElement(canvas, NAMES / 2, FIRST_LANE - height / 2)
                .click()
                .perform();
        assertThat(browser.find("#details").getText())
                .contains("clock_nanosleep", "tv_nsec: 250000000", "python3/", "__libc_start_main");

        String range = browser.text("#timeline-range");
        browser.actions()
                .scrollFromOrigin(WheelInput.ScrollOrigin.fromElement(canvas), 0, -600)
                .perform();
        until(() -> browser.text("#timeline-range"), zoomed -> !zoomed.equals(range));
    }

    @Test
    void theFlameGraphZoomsSearchesInvertsAndFilters() throws Exception {
        open("trace", "--stack", "-e", "call:workers:work", "-e", "call:libc:pthread_create", WORKERS, "threads", 12);
        browser.follow("Flame graph");
        frame("all");
        assertThat(frames()).contains("all: 100 events, 100.0%", "work: 96 events, 96.0%");

        browser.find("#flame-search").sendKeys("^pthread_cr");
        assertThat(browser.text("#flame-found")).isEqualTo("Found: 4 events, 4.0%");
        assertThat(frame("pthread_create").getDomAttribute("fill"))
                .isNotEqualTo(frame("work").getDomAttribute("fill"));

        frame("pthread_create").click();
        assertThat(frames()).noneMatch(frame -> frame.startsWith("work:"));
        browser.find("#flame-reset").click();
        assertThat(frames()).contains("work: 96 events, 96.0%");

        browser.find("#flame-invert").click();
        assertThat(frames().subList(1, 3))
                .containsExactly("[pthread_create]: 4 events, 4.0%", "[work]: 96 events, 96.0%");

        browser.find("#flame-threads option:last-child").click();
        assertThat(frames()).contains("all: 24 events, 100.0%");
    }

    @Test
    void aSummaryWithStacksIsAFlameGraphAndATable() throws Exception {
        open("trace", "-s", "--stack", "-e", "call:workers:work", WORKERS, "threads", 12);
        assertThat(browser.texts("#tabs a")).containsExactly("Flame graph", "Summary", "About");
        frame("work");
        assertThat(frames()).contains("work: 96 events, 100.0%");
        assertThat(firstRow()).contains("96");
        assertThat(browser.text("#about-view")).contains("d3-flame-graph/LICENSE", "Apache License", "Mike Bostock");
    }

    @Test
    void aProfileHasRunningAndBlockedTimeInDifferentColours() throws Exception {
        open("profile", "sh", "-c", "dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none; exec sleep 0.3");
        String wait = "[sleeping: clock_nanosleep]";
        assertThat(hueOf(frame(wait))).isBetween(190, 230);
        browser.find("input[name=blocked]").click();
        browser.strings("document.querySelector('input[name=runnable]')?.click(); return []");
        assertThat(frames()).noneMatch(frame -> frame.startsWith(wait));
        assertThat(hueOf(frame("__libc_start_main"))).isBetween(10, 40);
        assertThat(browser.texts("tbody td:first-child")).anyMatch(thread -> thread.startsWith("dd/"));
    }

    private static int hueOf(WebElement frame) {
        return Integer.parseInt(frame.getDomAttribute("fill").replaceFirst("hsl\\((\\d+) .*", "$1"));
    }

    @Test
    void namesFromTheTargetStayText() throws Exception {
        String function = "</script><img src=x onerror=alert(1)>&amp;";
        start("bash", "-c", """
                        program=$'<!--<script>\\xff\\e'
                        objcopy --strip-debug --redefine-sym "main=$2" "$1" '<b>'
                        ln -s '<b>' "$program"
                        "$0" trace -o page.html --stack -- env '</script><b>=' "./$program" threads 1""", DOWSE, WORKERS, function).succeeds();
        browser.open(folder.resolve("page.html"));
        assertThat(browser.text("#subject")).isEqualTo("<!--<script>\\xff\\x1b");

        browser.find("#timeline-search").sendKeys("</script><b>", Keys.ENTER);
        assertThat(browser.text("#details")).contains("\"</script><b>=\"");
        browser.find("#timeline-search").sendKeys(Keys.chord(Keys.CONTROL, "a"), "^clone", Keys.ENTER);
        assertThat(browser.texts("#details li")).anyMatch(line -> line.equals(function + "  <b>"));
        browser.follow("Flame graph");
        until(() -> browser.texts(".d3-flame-graph-label"), labels -> labels.contains(function));
        assertThat(browser.texts("img, b")).isEmpty();
    }

    @Test
    @Tag(Runner.THOROUGH)
    void beyondHalfAMillionEventsTheTimelineKeepsTheLongestAndSaysSo() throws Exception {
        environment.put("DOWSE_RINGS", "1");
        String work = "dd if=/dev/zero of=/dev/null bs=1 count=530000 status=none; sleep 0.5";
        open("trace", "--buffer-size", "128M", "-e", "write,clock_nanosleep", "sh", "-c", work);
        assertThat(browser.text("#facts")).contains("530001 events delivered, 0 lost");
        assertThat(browser.text("#warnings")).contains("The timeline shows 510,000 of 530,0", "the 10,000 longest");
        assertThat(browser.texts("tbody td")).contains("530,000");

        browser.find("#timeline-search").sendKeys("clock_nanosleep", Keys.ENTER);
        assertThat(browser.text("#details")).contains("tv_nsec: 500000000");

        // What a full disk would leave.
        byte[] whole = Files.readAllBytes(folder.resolve("page.html"));
        Files.write(folder.resolve("cut.html"), Arrays.copyOf(whole, whole.length / 8));
        browser.open(folder.resolve("cut.html"));
        assertThat(browser.text("#warnings")).contains("cut short");
        assertThat(browser.texts("#tabs a")).contains("Timeline");
    }

    @Test
    void aLossIsShownWithItsReason() throws Exception {
        Job target = start(WORKERS, "threads", 300, "wait").ready(1);
        Job tracer = dowse("-o", "page.html", "-p", target.pid(), "--buffer-size", "64K", "-e", "call:workers:work")
                .tracing()
                .signal("STOP");
        tracer.until("stopped", () -> tracer.proc("status").contains("State:\tT"));
        target.go().ready(2).go().succeeds();
        String totals = tracer.signal("CONT").succeeds().err().lines().toList().getLast();

        browser.open(folder.resolve("page.html"));
        assertThat(browser.text("#facts")).endsWith(totals.substring("dowse: ".length()));
        assertThat(browser.text("#warnings")).containsPattern("\\d+ events lost: the buffer was full");
    }
}
