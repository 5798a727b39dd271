import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** PageRank's record and stages. A page with no links is a share of rank that is sent to it. */
final class Page implements Writable {
  private static final long FIRST_RANK = 1_000_000;

  private long rank;
  private int[] links = new int[4];
  private int count;

  private void addLink(int link) {
    if (count == links.length) {
      links = Arrays.copyOf(links, 2 * count);
    }
    links[count++] = link;
  }

  @Override
  public void write(DataOutput out) throws IOException {
    out.writeLong(rank);
    WritableUtils.writeVInt(out, count);
    for (int at = 0; at < count; at++) {
      out.writeInt(links[at]);
    }
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    rank = in.readLong();
    count = 0;
    for (int left = WritableUtils.readVInt(in); left > 0; left--) {
      addLink(in.readInt());
    }
  }

  /** What the last round prints. */
  @Override
  public String toString() {
    return Long.toString(rank);
  }

  private abstract static class Sender<K, V> extends Mapper<K, V, IntWritable, Page> {
    private final IntWritable key = new IntWritable();
    private final Page share = new Page();

    final void send(int id, Page page, Context out) throws IOException, InterruptedException {
      share.rank = page.rank / Math.max(page.count, 1);
      for (int at = 0; at < page.count; at++) {
        key.set(page.links[at]);
        out.write(key, share);
      }
      key.set(id);
      out.write(key, page);
    }
  }

  static final class Parse extends Sender<LongWritable, Text> {
    private final Fields fields = new Fields();
    private final Page page = new Page();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      int id = fields.of(line).next('\t').toInt();
      page.rank = FIRST_RANK;
      page.count = 0;
      while (fields.hasNext()) {
        page.addLink(fields.next(',').toInt());
      }
      send(id, page, out);
    }
  }

  static final class Spread extends Sender<IntWritable, Page> {
    @Override
    protected void map(IntWritable id, Page page, Context out) throws IOException, InterruptedException {
      send(id.get(), page, out);
    }
  }

  static final class Gather extends Reducer<IntWritable, Page, IntWritable, Page> {
    private final Page page = new Page();

    @Override
    protected void reduce(IntWritable id, Iterable<Page> messages, Context out)
        throws IOException, InterruptedException {
      long received = 0;
      page.count = 0;
      for (Page message : messages) {
        received += message.count == 0 ? message.rank : 0;
        for (int at = 0; at < message.count; at++) {
          page.addLink(message.links[at]);
        }
      }
      page.rank = (15 * FIRST_RANK + 85 * received) / 100;
      out.write(id, page);
    }
  }
}
