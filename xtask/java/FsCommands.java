import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Progressable;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs several {@code hadoop fs} commands in one JVM. Each argument is a command line, with a line feed between
 * its words. After each run, both streams get its exit code between form feeds.
 */
public final class FsCommands {
  private FsCommands() {}

  /** The local file system without checksum files, which are what keeps it from appending and truncating. */
  public static final class Files extends LocalFileSystem {
    public Files() {
      super.setWriteChecksum(false);
    }

    @Override
    public void setWriteChecksum(boolean wanted) {
      super.setWriteChecksum(false);
    }

    @Override
    public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) throws IOException {
      return getRaw().append(path, bufferSize, progress);
    }

    @Override
    public boolean truncate(Path path, long length) throws IOException {
      return getRaw().truncate(path, length);
    }
  }

  public static void main(String[] runs) throws Exception {
    org.apache.log4j.Logger.getRootLogger().setLevel(org.apache.log4j.Level.OFF);
    Configuration conf = new Configuration();
    conf.set("fs.file.impl", Files.class.getName());
    for (String run : runs) {
      String end = "\f" + (ToolRunner.run(new FsShell(new Configuration(conf)), run.split("\n")) & 0xff) + "\f";
      System.out.print(end);
      System.err.print(end);
    }
    System.out.flush();
    System.exit(0);
  }
}
