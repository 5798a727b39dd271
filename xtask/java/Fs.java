import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.util.ToolRunner;

/** {@code hadoop fs}. FsShell's own main refuses to start without a core-site.xml. */
public final class Fs {
  private Fs() {}

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new FsShell(new Configuration()), args));
  }
}
