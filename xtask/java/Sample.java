import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.apache.hadoop.io.*;

/** Random material, from which this and xtask/src/conform/formats/samples.rs build the same values. */
record Sample(long number, String text) {
  /** Parses a number, a space, and UTF-8 in hex. */
  static Sample parse(String line) {
    String[] fields = line.split(" ", -1);
    return new Sample(Long.parseLong(fields[0]),
        new String(HexFormat.of().parseHex(fields[1]), StandardCharsets.UTF_8));
  }

  @SuppressWarnings("deprecation") // UTF8
  Writable as(String type) {
    return switch (type) {
      case "Null" -> NullWritable.get();
      case "Boolean" -> new BooleanWritable(number < 0);
      case "Byte" -> new ByteWritable((byte) number);
      case "Short" -> new ShortWritable((short) number);
      case "Int" -> new IntWritable((int) number);
      case "Long" -> new LongWritable(number);
      case "VInt" -> new VIntWritable((int) number);
      case "VLong" -> new VLongWritable(number);
      case "Float" -> new FloatWritable(number / 7f);
      case "Double" -> new DoubleWritable(number / 7d);
      case "Text" -> new Text(text);
      case "LongText" -> new Text(number == 0 ? text.repeat(40_000) : text);
      case "UTF8" -> new UTF8(text);
      case "Bytes" -> new BytesWritable(text.getBytes(StandardCharsets.UTF_8));
      case "MD5Hash" -> new MD5Hash(ByteBuffer.allocate(16).putLong(number >> 63).putLong(number).array());
      case "Array" -> new ArrayWritable(IntWritable.class, codePoints(text));
      case "TwoDArray" -> new TwoDArrayWritable(IntWritable.class,
          new Writable[][] {codePoints(text), {}, {as("Int")}});
      case "Map" -> map();
      case "SortedMap" -> sortedMap();
      case "Record" -> visit();
      default -> throw new IllegalArgumentException("unknown type " + type);
    };
  }

  private static Writable[] codePoints(String text) {
    return text.codePoints().mapToObj(IntWritable::new).toArray(Writable[]::new);
  }

  private Writable map() {
    MapWritable map = new MapWritable();
    map.put(as("Text"), as("Double"));
    map.put(as("Int"), as("Short"));
    map.put(as("Bytes"), sortedMap());
    return map;
  }

  private Writable sortedMap() {
    SortedMapWritable<IntWritable> map = new SortedMapWritable<>();
    text.codePoints().forEach(point -> map.put(new IntWritable(point), as("VLong")));
    return map;
  }

  private Writable visit() {
    Visit visit = new Visit();
    visit.page = text;
    visit.time = number;
    visit.weight = number / 7d;
    visit.returning = number < 0;
    visit.source = Visit.Source.values()[Math.floorMod(number, 3)];
    visit.status = number % 2 == 0 ? (short) number : null;
    visit.clicks = text.codePoints().toArray();
    return visit;
  }
}
