import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** The stages of the jobs whose work is the sort: a custom order, a secondary sort and a join. */
final class Sorts {
  private static final int NAME = 0;
  private static final int EVENT = 1;

  private Sorts() {}

  static final class ShortestFirst extends Text.Comparator {
    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      return aLength != bLength ? aLength - bLength : compareBytes(a, aStart, aLength, b, bStart, bLength);
    }
  }

  static final class Days extends Mapper<LongWritable, Text, UserKey, NullWritable> {
    private final Fields fields = new Fields();
    private final UserKey key = new UserKey();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      fields.of(line).next('\t').copyTo(key.user);
      key.number = fields.next('\t').toInt();
      out.write(key, NullWritable.get());
    }
  }

  static final class ListDays extends Reducer<UserKey, NullWritable, Text, StringBuilder> {
    private final StringBuilder list = new StringBuilder();

    @Override
    protected void reduce(UserKey key, Iterable<NullWritable> events, Context out)
        throws IOException, InterruptedException {
      list.setLength(0);
      // Each step refills the key.
      events.forEach(event -> list.append(key.number).append(','));
      list.setLength(list.length() - 1);
      out.write(key.user, list);
    }
  }

  /** Makes a user's name, which is one field, sort before their events, which are two. */
  static final class Tag extends Mapper<LongWritable, Text, UserKey, Text> {
    private final Fields fields = new Fields();
    private final UserKey key = new UserKey();
    private final Text rest = new Text();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      fields.of(line).next('\t').copyTo(key.user);
      fields.copyRestTo(rest);
      key.number = fields.next('\t').hasNext() ? EVENT : NAME;
      out.write(key, rest);
    }
  }

  static final class Join extends Reducer<UserKey, Text, Text, Text> {
    private static final byte[] TAB = {'\t'};
    private final Text userAndName = new Text();

    @Override
    protected void reduce(UserKey key, Iterable<Text> values, Context out) throws IOException, InterruptedException {
      if (key.number != NAME) {
        return;
      }
      Iterator<Text> records = values.iterator();
      Text name = records.next();
      userAndName.set(key.user);
      userAndName.append(TAB, 0, 1);
      userAndName.append(name.getBytes(), 0, name.getLength());
      while (records.hasNext()) {
        out.write(userAndName, records.next());
      }
    }
  }
}
