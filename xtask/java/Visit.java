import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableUtils;

/** An ordinary Writable with the fields of the Rust struct Visit in xtask/src/conform/formats. */
public final class Visit implements Writable {
  enum Source { DIRECT, SEARCH, LINK }

  String page = "";
  long time;
  double weight;
  boolean returning;
  Source source = Source.DIRECT;
  Short status;
  int[] clicks = {};

  @Override
  public void write(DataOutput out) throws IOException {
    Text.writeString(out, page);
    out.writeLong(time);
    out.writeDouble(weight);
    out.writeBoolean(returning);
    WritableUtils.writeVInt(out, source.ordinal());
    out.writeBoolean(status != null);
    if (status != null) {
      out.writeShort(status);
    }
    out.writeInt(clicks.length);
    for (int click : clicks) {
      out.writeInt(click);
    }
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    page = Text.readString(in);
    time = in.readLong();
    weight = in.readDouble();
    returning = in.readBoolean();
    source = Source.values()[WritableUtils.readVInt(in)];
    status = in.readBoolean() ? in.readShort() : null;
    clicks = new int[in.readInt()];
    for (int i = 0; i < clicks.length; i++) {
      clicks[i] = in.readInt();
    }
  }
}
