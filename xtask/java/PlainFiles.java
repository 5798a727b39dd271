import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * The local file system without two costs that our jobs do not pay: checksum files, and the {@code chmod}
 * process that Hadoop starts for each new file when it lacks its native library.
 */
public final class PlainFiles extends LocalFileSystem {
  public PlainFiles() {
    super(new RawLocalFileSystem() {
      @Override
      public void setPermission(Path path, FsPermission permission) {}
    });
    setWriteChecksum(false);
    setVerifyChecksum(false);
  }
}
