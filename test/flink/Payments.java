import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * payments > decode > score > ledger, and decode > archive. It has the fault that the file of its argument names.
 * Work is a pause, so that the job asks little of the machine.
 */
public class Payments {
  private static final int PARALLELISM = 4;
  private static final int ACCOUNTS = 5000;
  /** Large records fill the buffers between vertices in a few seconds. */
  private static final String PADDING = "x".repeat(1000);

  private static volatile String fault = "";
  private static volatile long faultReadAt;

  public static void main(String[] args) throws Exception {
    String file = args[0];
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.setParallelism(PARALLELISM).enableCheckpointing(5000);

    DataStream<String> decoded =
        env.fromSequence(0, Long.MAX_VALUE).name("payments")
            .map(id -> payment(file, id), Types.STRING).name("read")
            .rebalance()
            .map(Payments::decode, Types.STRING).name("decode");
    decoded
        .keyBy(payment -> payment.substring(0, payment.indexOf(',')), Types.STRING)
        .map(payment -> work(payment, has(file, "slow-vertex") ? 25 : 2), Types.STRING).name("score")
        .rebalance()
        .sinkTo(sink(file, "slow-sink")).name("ledger");
    decoded.rebalance().sinkTo(sink(file, "slow-archive")).name("archive");
    env.execute("payments");
  }

  private static String payment(String file, long id) {
    long account = has(file, "hot-key") && id % 10 != 0 ? 7 : id % ACCOUNTS;
    String amount = has(file, "bad-record") && id % 500 == 0 ? "19,99 EUR" : "1999";
    return work(account + "," + amount + ";" + PADDING, 5);
  }

  private static String decode(String payment) {
    Long.parseLong(payment.substring(payment.indexOf(',') + 1, payment.indexOf(';')));
    return payment;
  }

  /** A lambda, since the method to implement takes another type in Flink 2. */
  private static Sink<String> sink(String file, String slowWith) {
    return context ->
        new SinkWriter<String>() {
          public void write(String payment, Context context) {
            work(payment, has(file, slowWith) ? 25 : 0);
          }

          public void flush(boolean endOfInput) {}

          public void close() {}
        };
  }

  private static String work(String payment, long milliseconds) {
    LockSupport.parkNanos(milliseconds * 1_000_000);
    return payment;
  }

  private static boolean has(String file, String wanted) {
    if (System.currentTimeMillis() - faultReadAt > 100) {
      faultReadAt = System.currentTimeMillis();
      try {
        fault = Files.readString(Path.of(file));
      } catch (IOException error) {
        throw new IllegalStateException(error);
      }
    }
    return fault.equals(wanted);
  }
}
