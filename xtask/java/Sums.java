import com.fasterxml.jackson.core.*;
import com.fasterxml.jackson.core.async.ByteArrayFeeder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;

/** The stages of the jobs that total rows of a user, a day and an amount. */
final class Sums {
  private Sums() {}

  static class FromTabs extends Mapper<LongWritable, Text, Text, DoubleWritable> {
    private final Fields fields = new Fields();
    private final Text user = new Text();
    private final DoubleWritable amount = new DoubleWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      split(line, '\t', out);
    }

    final void split(Text line, char separator, Context out) throws IOException, InterruptedException {
      fields.of(line).next(separator).copyTo(user);
      amount.set(fields.next(separator).next(separator).toDouble());
      out.write(user, amount);
    }
  }

  /** Skips the header. It knows no quotes, since the input has none. */
  static final class FromCsv extends FromTabs {
    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      if (offset.get() > 0) {
        split(line, ',', out);
      }
    }
  }

  /** Feeds every line to the same streaming parser. */
  static final class FromJson extends Mapper<LongWritable, Text, Text, DoubleWritable> {
    private final Text user = new Text();
    private final DoubleWritable amount = new DoubleWritable();
    private final JsonParser parser = JsonFactory.builder().enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
        .build().createNonBlockingByteArrayParser();

    FromJson() throws IOException {}

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      ((ByteArrayFeeder) parser.getNonBlockingInputFeeder()).feedInput(line.getBytes(), 0, line.getLength());
      for (JsonToken token; (token = parser.nextToken()) != JsonToken.NOT_AVAILABLE; ) {
        if (token == JsonToken.VALUE_STRING && parser.currentName().equals("user")) {
          user.set(parser.getText().getBytes(StandardCharsets.UTF_8));
        } else if (token.isNumeric() && parser.currentName().equals("amount")) {
          amount.set(parser.getDoubleValue());
        }
      }
      out.write(user, amount);
    }
  }

  static final class ByUserAndDay extends Mapper<LongWritable, Text, UserKey, DoubleWritable> {
    private final Fields fields = new Fields();
    private final UserKey key = new UserKey();
    private final DoubleWritable amount = new DoubleWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      fields.of(line).next('\t').copyTo(key.user);
      key.number = fields.next('\t').toInt();
      amount.set(fields.next('\t').toDouble());
      out.write(key, amount);
    }
  }

  static final class LargeAmounts extends Mapper<LongWritable, Text, Text, NullWritable> {
    private final Fields fields = new Fields();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      if (fields.of(line).next('\t').next('\t').next('\t').toDouble() >= 50) {
        out.write(line, NullWritable.get());
      }
    }
  }

  static final class Add<K> extends Reducer<K, DoubleWritable, K, DoubleWritable> {
    private final DoubleWritable total = new DoubleWritable();

    @Override
    protected void reduce(K key, Iterable<DoubleWritable> amounts, Context out)
        throws IOException, InterruptedException {
      total.set(sum(amounts));
      out.write(key, total);
    }
  }

  static final class AddWithNull extends Reducer<Text, DoubleWritable, Text, String> {
    @Override
    protected void reduce(Text key, Iterable<DoubleWritable> amounts, Context out)
        throws IOException, InterruptedException {
      out.write(key, sum(amounts) + "\tnull");
    }
  }

  private static double sum(Iterable<DoubleWritable> amounts) {
    double sum = 0;
    for (DoubleWritable amount : amounts) {
      sum += amount.get();
    }
    return sum;
  }

  /** Counts a key's values and their bytes. */
  static final class Lengths extends Reducer<Text, Text, Text, String> {
    @Override
    protected void reduce(Text key, Iterable<Text> values, Context out) throws IOException, InterruptedException {
      long count = 0;
      long bytes = 0;
      for (Text value : values) {
        count++;
        bytes += value.getLength();
      }
      out.write(key, count + "\t" + bytes);
    }
  }
}
