import com.fasterxml.jackson.core.io.NumberInput;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.io.Text;

/** A reusable cursor over the fields of a line, which decodes no text. */
final class Fields {
  private byte[] bytes;
  private int length;
  private int start;
  private int end;

  /** Moves to just before the first field of {@code line}. */
  Fields of(Text line) {
    bytes = line.getBytes();
    length = line.getLength();
    end = -1;
    return this;
  }

  boolean hasNext() {
    return end < length;
  }

  Fields next(char separator) {
    start = ++end;
    while (end < length && bytes[end] != separator) {
      end++;
    }
    return this;
  }

  /** Moves to the next run of bytes above the space, if there is one. */
  boolean nextWord() {
    do {
      start = ++end;
      while (end < length && (bytes[end] & 0xff) > ' ') {
        end++;
      }
    } while (start == end && end < length);
    return start < end;
  }

  Text copyTo(Text text) {
    text.set(bytes, start, end - start);
    return text;
  }

  /** Copies all the fields after this one. */
  Text copyRestTo(Text text) {
    text.set(bytes, end + 1, length - end - 1);
    return text;
  }

  /** The field, which must be digits only. */
  int toInt() {
    int number = 0;
    for (int at = start; at < end; at++) {
      number = number * 10 + bytes[at] - '0';
    }
    return number;
  }

  /** The field, through the fast parser that Hadoop's Jackson brings. */
  double toDouble() {
    return NumberInput.parseDouble(new String(bytes, start, end - start, StandardCharsets.ISO_8859_1), true);
  }
}
