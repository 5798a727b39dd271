import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Copies a local file to HDFS in blocks of 1 MB, flushes it, and dies as a crashed writer would. */
public final class LeaveOpen {
  private LeaveOpen() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.set("dfs.blocksize", "1m");
    FSDataOutputStream out = FileSystem.get(conf).create(new Path(args[1]));
    Files.copy(java.nio.file.Path.of(args[0]), out);
    out.hflush();
    Runtime.getRuntime().halt(0);
  }
}
