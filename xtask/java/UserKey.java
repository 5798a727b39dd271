import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.*;

/** A composite key that sorts by user and then by number, and is partitioned by user alone. */
final class UserKey implements WritableComparable<UserKey> {
  static {
    WritableComparator.define(UserKey.class, new ByUserAndNumber());
  }

  final Text user = new Text();
  int number;

  @Override
  public void write(DataOutput out) throws IOException {
    user.write(out);
    out.writeInt(number);
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    user.readFields(in);
    number = in.readInt();
  }

  @Override
  public int compareTo(UserKey other) {
    int order = user.compareTo(other.user);
    return order != 0 ? order : Integer.compare(number, other.number);
  }

  @Override
  public int hashCode() {
    return user.hashCode();
  }

  @Override
  public String toString() {
    return user + "\t" + number;
  }

  static class ByUser extends Text.Comparator {
    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      return super.compare(a, aStart, aLength - Integer.BYTES, b, bStart, bLength - Integer.BYTES);
    }
  }

  static final class ByUserAndNumber extends ByUser {
    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      int order = super.compare(a, aStart, aLength, b, bStart, bLength);
      return order != 0 ? order : Integer.compare(
          readInt(a, aStart + aLength - Integer.BYTES), readInt(b, bStart + bLength - Integer.BYTES));
    }
  }
}
