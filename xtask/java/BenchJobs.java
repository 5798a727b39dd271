import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.*;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.util.GenericOptionsParser;

/**
 * The benchmark's jobs on Hadoop: {@code BenchJobs [GENERIC OPTIONS] JOB IN OUT}.
 *
 * <p>Each writes the same lines as its twin in mr-examples, and has a combiner if the twin has one.
 */
public final class BenchJobs {
  private final Job job;

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    String[] words = new GenericOptionsParser(conf, args).getRemainingArgs();
    String in = words[1];
    String out = words[2];
    if (words[0].equals("pagerank")) {
      named("first-round", conf).run(in, out + "-1");
      named("middle-round", conf).run(out + "-1", out + "-2");
      named("last-round", conf).run(out + "-2", out);
    } else {
      named(words[0], conf).run(in, out);
    }
  }

  private static BenchJobs named(String name, Configuration conf) throws IOException {
    BenchJobs job = new BenchJobs(Job.getInstance(conf, name));
    return switch (name) {
      case "wordcount" -> job.map(Words.Ones.class, Text.class, IntWritable.class).fold(IntSumReducer.class);
      case "smallfiles" -> named("wordcount", conf).read(Words.SmallFiles.class);
      case "index" -> job.map(Words.Postings.class, Text.class, IntWritable.class).reduce(Words.Documents.class);
      case "calculatesum" -> job.sum(Sums.FromTabs.class, Text.class).reduce(Sums.AddWithNull.class);
      case "csv" -> job.sum(Sums.FromCsv.class, Text.class);
      case "json" -> job.sum(Sums.FromJson.class, Text.class);
      case "composite" -> job.sum(Sums.ByUserAndDay.class, UserKey.class);
      case "lengths" -> job.keyValueLines().reduce(Sums.Lengths.class);
      case "large" -> job.map(Sums.LargeAmounts.class, Text.class, NullWritable.class).mapOnly();
      case "sort" -> job.keyValueLines();
      case "sort-sequence" -> job.map(Mapper.class, Text.class, Text.class).readSequenceFiles().writeSequenceFiles();
      case "comparator" -> job.keyValueLines().sortBy(Sorts.ShortestFirst.class);
      case "secondarysort" ->
          job.map(Sorts.Days.class, UserKey.class, NullWritable.class).groupByUser().reduce(Sorts.ListDays.class);
      case "join" -> job.map(Sorts.Tag.class, UserKey.class, Text.class).groupByUser().reduce(Sorts.Join.class);
      case "first-round" -> job.rank(Page.Parse.class).writeSequenceFiles();
      case "middle-round" -> job.rank(Page.Spread.class).readSequenceFiles().writeSequenceFiles();
      case "last-round" -> job.rank(Page.Spread.class).readSequenceFiles();
      default -> throw new IllegalArgumentException("unknown job " + name);
    };
  }

  private BenchJobs(Job job) {
    this.job = job;
  }

  private void run(String in, String out) throws Exception {
    FileInputFormat.addInputPath(job, new Path(in));
    FileOutputFormat.setOutputPath(job, new Path(out));
    if (!job.waitForCompletion(true)) {
      System.exit(1);
    }
  }

  private BenchJobs read(Class<? extends FileInputFormat<?, ?>> format) {
    job.setInputFormatClass(format);
    return this;
  }

  private BenchJobs map(Class<?> mapper, Class<?> key, Class<?> value) {
    job.setMapperClass(mapper.asSubclass(Mapper.class));
    job.setOutputKeyClass(key);
    job.setOutputValueClass(value);
    return this;
  }

  private BenchJobs mapOnly() {
    job.setNumReduceTasks(0);
    return this;
  }

  private BenchJobs keyValueLines() {
    return read(KeyValueTextInputFormat.class).map(Mapper.class, Text.class, Text.class);
  }

  private BenchJobs sortBy(Class<? extends WritableComparator> comparator) {
    job.setSortComparatorClass(comparator);
    return this;
  }

  private BenchJobs groupByUser() {
    job.setGroupingComparatorClass(UserKey.ByUser.class);
    return this;
  }

  private BenchJobs reduce(Class<?> reducer) {
    job.setReducerClass(reducer.asSubclass(Reducer.class));
    return this;
  }

  private BenchJobs fold(Class<?> reducer) {
    job.setCombinerClass(reducer.asSubclass(Reducer.class));
    return reduce(reducer);
  }

  private BenchJobs sum(Class<?> mapper, Class<?> key) {
    return map(mapper, key, DoubleWritable.class).fold(Sums.Add.class);
  }

  private BenchJobs rank(Class<?> mapper) {
    return map(mapper, IntWritable.class, Page.class).reduce(Page.Gather.class);
  }

  private BenchJobs readSequenceFiles() {
    job.setInputFormatClass(SequenceFileInputFormat.class);
    return this;
  }

  private BenchJobs writeSequenceFiles() {
    job.setOutputFormatClass(SequenceFileOutputFormat.class);
    return this;
  }
}
