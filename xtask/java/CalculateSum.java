import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.GenericOptionsParser;

/** The benchmark's calculatesum on Hadoop: CalculateSum [GENERIC OPTIONS] IN OUT. */
public final class CalculateSum {
  private CalculateSum() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    String[] paths = new GenericOptionsParser(conf, args).getRemainingArgs();
    Job job = Job.getInstance(conf, "calculate sum");
    job.setMapperClass(ParseRow.class);
    job.setMapOutputKeyClass(Text.class);
    job.setMapOutputValueClass(DoubleWritable.class);
    job.setCombinerClass(Add.class);
    job.setReducerClass(Print.class);
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }

  private static double sum(Iterable<DoubleWritable> amounts) {
    double sum = 0;
    for (DoubleWritable amount : amounts) {
      sum += amount.get();
    }
    return sum;
  }

  /** Finds the columns in the line's bytes, and reuses its Writables. */
  static final class ParseRow extends Mapper<LongWritable, Text, Text, DoubleWritable> {
    private final Text key = new Text();
    private final DoubleWritable amount = new DoubleWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      byte[] bytes = line.getBytes();
      int keyEnd = nextTab(bytes, 0);
      int start = nextTab(bytes, keyEnd + 1) + 1;
      key.set(bytes, 0, keyEnd);
      amount.set(
          Double.parseDouble(new String(bytes, start, line.getLength() - start, StandardCharsets.ISO_8859_1)));
      context.write(key, amount);
    }

    private static int nextTab(byte[] bytes, int from) {
      int at = from;
      while (bytes[at] != '\t') {
        at++;
      }
      return at;
    }
  }

  static final class Add extends Reducer<Text, DoubleWritable, Text, DoubleWritable> {
    private final DoubleWritable total = new DoubleWritable();

    @Override
    protected void reduce(Text key, Iterable<DoubleWritable> amounts, Context context)
        throws IOException, InterruptedException {
      total.set(sum(amounts));
      context.write(key, total);
    }
  }

  static final class Print extends Reducer<Text, DoubleWritable, Text, String> {
    @Override
    protected void reduce(Text key, Iterable<DoubleWritable> amounts, Context context)
        throws IOException, InterruptedException {
      context.write(key, sum(amounts) + "\tnull");
    }
  }
}
