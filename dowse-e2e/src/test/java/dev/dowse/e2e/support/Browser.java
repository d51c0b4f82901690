package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.security.auth.module.UnixSystem;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogType;

/** A headless Chromium that can reach no host. */
public final class Browser implements AutoCloseable {
    /** It warns that it has no DevTools protocol for this Chromium, which the tests do not use. */
    private static final Logger SELENIUM = Logger.getLogger("org.openqa.selenium");

    private final ChromeDriver driver;

    public Browser() {
        SELENIUM.setLevel(Level.SEVERE);
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--window-size=1400,900",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND");
        if (new UnixSystem().getUid() == 0) {
            options.addArguments("--no-sandbox");
        }
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "WARNING"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .withTimeout(Job.PATIENCE)
                        .build(),
                options);
    }

    private static File onPath(String command) {
        return Arrays.stream(System.getenv("PATH").split(":", -1))
                .map(folder -> Path.of(folder, command))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new AssertionError("there is no " + command + "; scripts/test installs it"))
                .toFile();
    }

    /** Waits until the page has read its data. */
    public void open(Path page) {
        driver.get(page.toUri().toString());
        until(() -> texts("body[data-loaded] #tabs"), found -> !found.isEmpty());
    }

    public WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    public void follow(String link) {
        driver.findElement(By.linkText(link)).click();
    }

    public Actions actions() {
        return new Actions(driver);
    }

    /** What a function's body returns in the page, as a list of strings. */
    public List<String> strings(String script, Object... arguments) {
        return ((List<?>) driver.executeScript(script, arguments))
                .stream().map(String::valueOf).toList();
    }

    public List<String> texts(String selector) {
        return strings("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector);
    }

    public String text(String selector) {
        return String.join("\n", texts(selector));
    }

    /** A page draws in its own time, so this asks again until the answer is the one wanted. */
    public static <T> T until(Supplier<T> question, Predicate<T> isWanted) {
        long deadline = System.nanoTime() + Job.PATIENCE.toNanos();
        for (T answer = question.get(); ; answer = question.get()) {
            if (isWanted.test(answer)) {
                return answer;
            }
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("the page stayed at: " + answer);
            }
            LockSupport.parkNanos(Job.PATIENCE.toNanos() / 5000);
        }
    }

    /** No script failed, and nothing was asked of the network, which the page's policy would have refused aloud. */
    public void hasNoComplaints() {
        assertThat(driver.manage().logs().get(LogType.BROWSER).getAll()).isEmpty();
    }

    @Override
    public void close() {
        driver.quit();
    }
}
