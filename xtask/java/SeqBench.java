import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/**
 * Hadoop's side of mr-examples/examples/seq_bench.rs: the same arguments, records and output.
 *
 * <p>It keeps no checksum files, and its clock starts once the settings and file system are loaded.
 */
public final class SeqBench {
  private static final int BUFFER = 256 << 10;
  private static final int WORD_LEN = 8;
  private static final int WORDS = 256;
  private static final int VALUE_WORDS = 13;
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final Configuration conf = new Configuration();
  private final FileSystem fs = FileSystem.getLocal(conf).getRaw();
  private final CompressionCodecFactory codecs = new CompressionCodecFactory(conf);
  private final Text key = new Text();
  private final Text value = new Text();
  private long state = 1;
  private long records;
  private long checksum;

  private SeqBench() throws IOException {}

  public static void main(String[] args) throws IOException {
    SeqBench bench = new SeqBench();
    long start = System.nanoTime();
    if (args.length == 2 && args[0].equals("read")) {
      bench.read(new Path(args[1]));
    } else if (args.length == 5 && args[0].equals("write")) {
      CompressionType mode = CompressionType.valueOf(args[3].toUpperCase(Locale.ROOT));
      bench.write(new Path(args[1]), Long.parseLong(args[2]), mode, args[4]);
    } else {
      System.err.println("usage: SeqBench write FILE RECORDS none|record|block CODEC | read FILE");
      System.exit(1);
    }
    System.err.printf(Locale.ROOT, "seconds=%.3f%n", (System.nanoTime() - start) / 1e9);
    System.out.printf(Locale.ROOT, "records=%d checksum=%016x%n", bench.records, bench.checksum);
  }

  private void write(Path path, long count, CompressionType mode, String codecName) throws IOException {
    CompressionCodec codec = mode == CompressionType.NONE ? null : codecs.getCodecByName(codecName);
    if (codec == null && mode != CompressionType.NONE) {
      throw new IOException("unknown codec " + codecName);
    }
    byte[] letters = new byte[WORDS * WORD_LEN];
    for (int n = 1; n <= letters.length; n++) {
      letters[n - 1] = (byte) (n % WORD_LEN == 0 ? ' ' : 'a' + random() % 26);
    }
    byte[] line = new byte[(2 + VALUE_WORDS) * WORD_LEN];
    try (FSDataOutputStream out = fs.create(path, true, BUFFER);
        Writer writer = SequenceFile.createWriter(conf, Writer.stream(out), Writer.keyClass(Text.class),
            Writer.valueClass(Text.class), Writer.compression(mode, codec))) {
      for (long n = 0; n < count; n++) {
        for (int at = 0; at < line.length; at += WORD_LEN) {
          WORD.set(line, at, (long) WORD.get(letters, random() % WORDS * WORD_LEN));
        }
        key.set(line, 0, 2 * WORD_LEN);
        value.set(line, 2 * WORD_LEN, VALUE_WORDS * WORD_LEN);
        writer.append(key, value);
        tally();
      }
    }
  }

  private void read(Path path) throws IOException {
    try (FSDataInputStream in = fs.open(path, BUFFER);
        SequenceFile.Reader reader = new SequenceFile.Reader(conf, SequenceFile.Reader.stream(in),
            SequenceFile.Reader.length(fs.getFileStatus(path).getLen()))) {
      while (reader.next(key, value)) {
        tally();
      }
    }
  }

  private int random() {
    state = state * 6364136223846793005L + 1442695040888963407L;
    return (int) (state >>> 33);
  }

  private void tally() {
    records++;
    addWords(key);
    addWords(value);
  }

  private void addWords(Text text) {
    long sum = checksum * 31;
    for (int at = 0; at + WORD_LEN <= text.getLength(); at += WORD_LEN) {
      sum += (long) WORD.get(text.getBytes(), at);
    }
    checksum = sum;
  }
}
