import java.io.*;
import java.util.*;
import java.util.stream.*;
import org.apache.avro.*;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.*;
import org.apache.avro.util.Utf8;

/** Sums the amounts of a folder of Avro files by key, with Avro's own reader on two threads and no Hadoop. */
public final class AvroSum {
  private static final Schema WANTED =
      SchemaBuilder.record("Row").fields().requiredString("key").requiredDouble("amount").endRecord();

  private AvroSum() {}

  public static void main(String[] args) {
    File[] files = new File(args[0]).listFiles((folder, name) -> name.endsWith(".avro"));
    IntStream.range(0, 2).parallel().mapToObj(half -> sum(files, half)).flatMap(sums -> sums.entrySet().stream())
        .collect(Collectors.toMap(sum -> sum.getKey().toString(), sum -> sum.getValue()[0], Double::sum, TreeMap::new))
        .forEach((key, total) -> System.out.println(key + "\t" + total));
  }

  private static Map<Utf8, double[]> sum(File[] files, int half) {
    Map<Utf8, double[]> sums = new HashMap<>();
    GenericData data = new GenericData();
    data.setFastReaderEnabled(true);
    GenericRecord row = null;
    for (File file : files) {
      long middle = file.length() / 2;
      try (var reader = new DataFileReader<>(file, new GenericDatumReader<GenericRecord>(null, WANTED, data))) {
        reader.sync(half * middle);
        while (reader.hasNext() && (half == 1 || !reader.pastSync(middle))) {
          row = reader.next(row);
          Utf8 key = (Utf8) row.get(0);
          double[] sum = sums.get(key);
          if (sum == null) {
            sums.put(new Utf8(key), sum = new double[1]);
          }
          sum[0] += (Double) row.get(1);
        }
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }
    return sums;
  }
}
