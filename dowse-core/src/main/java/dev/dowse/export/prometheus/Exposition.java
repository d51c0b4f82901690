package dev.dowse.export.prometheus;

import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Measure;
import dev.dowse.export.model.Metric;
import dev.dowse.export.model.MetricStore;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Writes metrics in the text format 0.0.4, under the names that Prometheus itself gives to those of OpenTelemetry. */
record Exposition(Writer out) {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    void write(Attributes host, List<MetricStore.Snapshot> metrics) throws IOException {
        header("target_info", "gauge", "The host that these metrics come from.");
        line("target_info", labelsOf(host), "1");
        for (MetricStore.Snapshot snapshot : metrics) {
            write(snapshot.metric(), snapshot.points());
        }
    }

    private void write(Metric metric, List<MetricStore.Point> points) throws IOException {
        boolean isCounter = metric.kind() == Metric.Kind.COUNTER;
        String name = nameOf(metric.name()) + (metric.isTime() ? "_seconds" : "") + (isCounter ? "_total" : "");
        header(name, isCounter ? "counter" : metric.kind().hasBuckets() ? "histogram" : "gauge", metric.help());
        List<String> bounds = metric.bounds().stream()
                .map(metric::shown)
                .map(Exposition::number)
                .toList();
        for (MetricStore.Point point : points) {
            String labels = labelsOf(new Attributes()
                    .withAll(point.key().labels())
                    .withAll(point.key().attributes()));
            if (metric.kind().hasBuckets()) {
                histogram(name, labels, bounds, point.measure());
            } else {
                line(name, labels, number(point.measure().sum()));
            }
        }
    }

    private void histogram(String name, String labels, List<String> bounds, Measure measure) throws IOException {
        String others = labels.isEmpty() ? "" : labels + ",";
        long count = 0;
        for (int i = 0; i <= bounds.size(); i++) {
            count += measure.bucket(i);
            line(name + "_bucket", others + "le=\"" + (i < bounds.size() ? bounds.get(i) : "+Inf") + '"', "" + count);
        }
        if (measure.metric().kind() == Metric.Kind.HISTOGRAM) {
            line(name + "_sum", labels, number(measure.sum()));
        }
        line(name + "_count", labels, "" + count);
    }

    private void header(String name, String type, String help) throws IOException {
        out.write("# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n");
    }

    private void line(String name, String labels, String value) throws IOException {
        out.write(name + (labels.isEmpty() ? "" : "{" + labels + "}") + " " + value + "\n");
    }

    /** Keys that differ only in their punctuation become one label, since a repeated label fails the whole scrape. */
    private static String labelsOf(Attributes attributes) {
        Map<String, String> labels = new LinkedHashMap<>();
        attributes.forEach((key, value) ->
                labels.merge(nameOf(key), Attributes.textOf(value), (first, second) -> first + ";" + second));
        return labels.entrySet().stream()
                .map(label -> label.getKey() + "=\""
                        + label.getValue()
                                .replace("\\", "\\\\")
                                .replace("\"", "\\\"")
                                .replace("\n", "\\n")
                        + '"')
                .collect(Collectors.joining(","));
    }

    private static String nameOf(String key) {
        StringBuilder name = new StringBuilder(isLetter(key.charAt(0)) ? "" : "key_");
        key.chars().forEach(c -> name.append(isLetter(c) || (c >= '0' && c <= '9') ? (char) c : '_'));
        return name.toString();
    }

    private static boolean isLetter(int c) {
        return c <= 'z' && Character.isLetter(c);
    }

    private static String number(double value) {
        return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
    }
}
