import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.LineRecordReader;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.SequenceFileRecordReader;

/**
 * Hadoop's half of {@code cargo xtask conform formats}, run in the suite's folder.
 *
 * <p>Each line of {@code plan} is a case: a kind, a count of {@code samples}, and arguments. For each,
 * this writes {@code hadoop/CASE}, checks {@code rust/CASE}, and prints the case, a tab and the verdict.
 */
public final class Formats {
  private static final int SPLITS = 7;

  private final Configuration conf = new Configuration();
  private final List<Sample> samples;
  private final Path fromHadoop;
  private final Path fromRust;

  private Formats(String name, List<Sample> samples) {
    this.samples = samples;
    fromHadoop = new Path("hadoop", name);
    fromRust = new Path("rust", name);
    conf.setInt("io.seqfile.compress.blocksize", 4000);
  }

  public static void main(String[] args) throws IOException {
    List<Sample> samples = Files.readAllLines(Paths.get("samples")).stream().map(Sample::parse).toList();
    for (String name : Files.readAllLines(Paths.get("plan"))) {
      String[] words = name.split("-");
      Formats test = new Formats(name, samples.subList(0, Integer.parseInt(words[1])));
      try {
        switch (words[0]) {
          case "seq" -> test.sequenceFile(words[2], words[3], words[4]);
          case "map" -> test.mapFile(words[2], words[3], words[4]);
          case "stream" -> test.stream(words[2]);
          case "conf" -> test.configuration();
          default -> throw new IllegalArgumentException("unknown kind " + words[0]);
        }
        System.out.println(name + "\tok");
      } catch (IOException | RuntimeException error) {
        System.out.println(name + "\t" + error.toString().replace('\n', ' '));
      }
    }
  }

  private void sequenceFile(String type, String mode, String codec) throws IOException {
    Sample first = samples.get(0);
    TreeMap<Text, Text> metadata = new TreeMap<>(Map.of(new Text("note"), new Text(first.text())));
    try (SequenceFile.Writer writer = SequenceFile.createWriter(conf, SequenceFile.Writer.file(fromHadoop),
        SequenceFile.Writer.keyClass(LongWritable.class), SequenceFile.Writer.valueClass(first.as(type).getClass()),
        SequenceFile.Writer.metadata(new SequenceFile.Metadata(metadata)), SequenceFile.Writer.syncInterval(500),
        compression(mode, codec))) {
      for (Sample sample : samples) {
        writer.append(sample.as("Long"), sample.as(type));
      }
    }

    try (SequenceFile.Reader reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(fromRust))) {
      expect("metadata", metadata, reader.getMetadata().getMetadata());
      expect("mode", mode, reader.getCompressionType().name().toLowerCase(Locale.ROOT));
      LongWritable key = new LongWritable();
      for (Sample sample : samples) {
        // A new, empty value each time: SortedMapWritable keeps its old entries when it reads.
        Writable value = new Sample(1, "").as(type);
        expect("another record", true, reader.next(key, value));
        expect("key", sample.number(), key.get());
        Writable wanted = sample.as(type);
        // Arrays have no equals, and equal maps may differ in their bytes.
        expect("value of " + key, true, wanted.equals(value)
            || Arrays.equals(WritableUtils.toByteArray(wanted), WritableUtils.toByteArray(value)));
      }
      expect("another record", false, reader.next(key));
    }
    if (type.equals("LongText")) {
      expect("values in splits", samples.stream().map(sample -> sample.as(type).toString()).toList(),
          readSplits(fromRust, split -> new SequenceFileRecordReader<>(conf, split)));
    }
  }

  private void mapFile(String hash, String mode, String codec) throws IOException {
    TreeMap<Text, Writable> records = new TreeMap<>();
    // Every other sample stays out, to be looked for in vain.
    for (int i = 0; i < samples.size(); i += 2) {
      records.put(new Text(samples.get(i).text()), samples.get(i).as("Long"));
    }
    boolean bloom = !hash.equals("plain");
    conf.set("hadoop.util.hash.type", hash);
    conf.setInt("io.mapfile.bloom.size", 200);
    SequenceFile.Writer.Option[] options = {
      MapFile.Writer.keyClass(Text.class), MapFile.Writer.valueClass(LongWritable.class), compression(mode, codec)
    };
    try (MapFile.Writer writer = bloom ? new BloomMapFile.Writer(conf, fromHadoop, options)
        : new MapFile.Writer(conf, fromHadoop, options)) {
      for (Map.Entry<Text, Writable> record : records.entrySet()) {
        writer.append(record.getKey(), record.getValue());
      }
    }

    try (MapFile.Reader reader = bloom ? new BloomMapFile.Reader(fromRust, conf) : new MapFile.Reader(fromRust, conf);
        MapFile.Reader own = new MapFile.Reader(fromHadoop, conf)) {
      if (reader instanceof BloomMapFile.Reader filtered) {
        expect("a readable filter", true, filtered.getBloomFilter() != null);
      }
      expect("mid key", own.midKey(), reader.midKey());
      Text last = new Text();
      reader.finalKey(last);
      expect("final key", records.lastKey(), last);
      for (Sample sample : samples) {
        Text key = new Text(sample.text());
        expect("value of " + key, records.get(key), reader.get(key, new LongWritable()));
        expect("closest to " + key, records.ceilingKey(key), reader.getClosest(key, new LongWritable()));
      }
    }
  }

  private void stream(String codecName) throws IOException {
    CompressionCodec codec = codec(codecName);
    byte[] plain = Files.readAllBytes(Paths.get("lines"));
    // TextInputFormat picks the codec by the file's name.
    Path out = fromHadoop.suffix(codec.getDefaultExtension());
    Path in = fromRust.suffix(codec.getDefaultExtension());
    try (OutputStream stream = codec.createOutputStream(Files.newOutputStream(Paths.get(out.toString())))) {
      for (int at = 0, step = 1; at < plain.length; at += step, step *= 3) {
        stream.write(plain, at, Math.min(step, plain.length - at));
      }
    }
    try (InputStream stream = codec.createInputStream(Files.newInputStream(Paths.get(in.toString())))) {
      expect("the same bytes", true, Arrays.equals(plain, stream.readAllBytes()));
    }
    if (codecName.equals("bzip2")) {
      expect("lines in splits", new String(plain, StandardCharsets.UTF_8).lines().toList(),
          readSplits(in, split -> new LineRecordReader(conf, split)));
    }
  }

  private void configuration() throws IOException {
    Map<String, String> settings = new HashMap<>();
    for (Sample sample : samples) {
      // XML cannot hold NUL.
      settings.put("key<&>." + sample.number(), " " + sample.text().replace("\0", "") + " ");
    }
    Configuration written = new Configuration(false);
    settings.forEach(written::set);
    try (OutputStream out = Files.newOutputStream(Paths.get(fromHadoop.toString()))) {
      written.writeXml(out);
    }
    Configuration read = new Configuration(false);
    read.addResource(fromRust);
    settings.forEach((key, value) -> expect(key, value, read.getRaw(key)));
    expect("the number of settings", settings.size(), read.size());
  }

  private interface Opener {
    RecordReader<LongWritable, Text> open(FileSplit split) throws IOException;
  }

  private List<String> readSplits(Path file, Opener opener) throws IOException {
    long length = Files.size(Paths.get(file.toString()));
    List<String> values = new ArrayList<>();
    List<Integer> counts = new ArrayList<>();
    for (int i = 0; i < SPLITS; i++) {
      long start = length * i / SPLITS;
      FileSplit split = new FileSplit(file, start, length * (i + 1) / SPLITS - start, new String[0]);
      int before = values.size();
      try (RecordReader<LongWritable, Text> reader = opener.open(split)) {
        for (Text value = new Text(); reader.next(new LongWritable(), value); ) {
          values.add(value.toString());
        }
      }
      counts.add(values.size() - before);
    }
    expect("records in more than one split", true, Collections.max(counts) < values.size());
    return values;
  }

  private SequenceFile.Writer.Option compression(String mode, String codec) {
    return SequenceFile.Writer.compression(CompressionType.valueOf(mode.toUpperCase(Locale.ROOT)), codec(codec));
  }

  private CompressionCodec codec(String name) {
    return new CompressionCodecFactory(conf).getCodecByName(name);
  }

  private static void expect(String what, Object wanted, Object found) {
    if (!Objects.equals(wanted, found)) {
      throw new IllegalStateException(String.format("%s: wanted %.200s, found %.200s", what, wanted, found));
    }
  }
}
