import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;

/** The stages of word count and of the inverted index. */
final class Words {
  private Words() {}

  static final class Ones extends Mapper<LongWritable, Text, Text, IntWritable> {
    private final Fields fields = new Fields();
    private final Text word = new Text();
    private final IntWritable one = new IntWritable(1);

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      for (fields.of(line); fields.nextWord(); ) {
        out.write(fields.copyTo(word), one);
      }
    }
  }

  /** Lists one folder plainly. Without the native library, the usual listing starts a process for each file. */
  static final class SmallFiles extends CombineTextInputFormat {
    @Override
    protected List<FileStatus> listStatus(JobContext job) throws IOException {
      Path folder = getInputPaths(job)[0];
      return List.of(folder.getFileSystem(job.getConfiguration()).listStatus(folder));
    }
  }

  static final class Postings extends Mapper<LongWritable, Text, Text, IntWritable> {
    private final Fields fields = new Fields();
    private final Text word = new Text();
    private final IntWritable document = new IntWritable();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      document.set(fields.of(line).next('\t').toInt());
      while (fields.nextWord()) {
        out.write(fields.copyTo(word), document);
      }
    }
  }

  /** Hadoop gives values in any order. Sorting them here keeps the shuffle's keys plain. */
  static final class Documents extends Reducer<Text, IntWritable, Text, StringBuilder> {
    private final StringBuilder list = new StringBuilder();
    private int[] numbers = new int[1024];

    @Override
    protected void reduce(Text word, Iterable<IntWritable> documents, Context out)
        throws IOException, InterruptedException {
      int count = 0;
      for (IntWritable document : documents) {
        if (count == numbers.length) {
          numbers = Arrays.copyOf(numbers, 2 * count);
        }
        numbers[count++] = document.get();
      }
      Arrays.sort(numbers, 0, count);
      list.setLength(0);
      list.append(numbers[0]);
      for (int at = 1; at < count; at++) {
        if (numbers[at] != numbers[at - 1]) {
          list.append(',').append(numbers[at]);
        }
      }
      out.write(word, list);
    }
  }
}
