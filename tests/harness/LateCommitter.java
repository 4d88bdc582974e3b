import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * A consumer that reads at once and never commits. A line on its standard input makes it hang.
 * Arguments: bootstrap servers, group, client id, topic.
 */
public class LateCommitter {
    public static void main(String[] args) throws Exception {
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", args[0],
            "group.id", args[1],
            "client.id", args[2],
            "enable.auto.commit", "false",
            "auto.offset.reset", "earliest",
            "session.timeout.ms", "6000",
            "heartbeat.interval.ms", "1000");
        var bytes = new ByteArrayDeserializer();
        var consumer = new KafkaConsumer<>(settings, bytes, bytes);
        consumer.subscribe(List.of(args[3]));
        while (System.in.available() == 0) {
            consumer.poll(Duration.ofMillis(200));
        }
        Thread.sleep(Long.MAX_VALUE);
    }
}
