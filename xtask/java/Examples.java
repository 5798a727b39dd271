import java.lang.reflect.Constructor;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs several of Hadoop's example programs in one JVM. Each argument is a class and its arguments,
 * with tabs between them. A form feed on both output streams comes before each run.
 */
public final class Examples {
  private Examples() {}

  public static void main(String[] runs) throws Exception {
    for (String run : runs) {
      System.out.print('\f');
      System.err.print('\f');
      String[] words = run.split("\t");
      String[] args = Arrays.copyOfRange(words, 1, words.length);
      Class<?> program = Class.forName("org.apache.hadoop.examples." + words[0]);
      if (!Tool.class.isAssignableFrom(program)) {
        program.getMethod("main", String[].class).invoke(null, (Object) args);
        continue;
      }
      Constructor<? extends Tool> create = program.asSubclass(Tool.class).getDeclaredConstructor();
      create.setAccessible(true);
      int status = ToolRunner.run(new Configuration(), create.newInstance(), args);
      if (status != 0) {
        System.exit(status);
      }
    }
  }
}
