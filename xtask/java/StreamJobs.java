import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs several Streaming jobs in one JVM. Each argument is a command line, with a line feed between its
 * words. A form feed on standard error comes before each run, and a job that fails does not stop the next.
 */
public final class StreamJobs {
  private StreamJobs() {}

  public static void main(String[] runs) throws Exception {
    for (String run : runs) {
      System.err.print('\f');
      ToolRunner.run(new StreamJob(), run.split("\n"));
    }
    System.exit(0);
  }
}
