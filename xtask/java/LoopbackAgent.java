import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import javassist.ClassPool;
import javassist.CtClass;

/**
 * Writes a Java agent that turns every bind to "all interfaces" into a bind to loopback.
 *
 * <p>The shuffle service, the application master and Pipes have no setting for the address they
 * listen on, and a cluster without authentication must not be reachable from the network. The
 * JDK's class is patched here, once, so that each task's JVM only has to load the result.
 */
public final class LoopbackAgent {
  private static final String TARGET = "sun.nio.ch.Net";
  private static final String PATCHED = "Net.patched";

  private LoopbackAgent() {}

  /** Writes the agent, for the JDK that runs this program, to the jar named by the argument. */
  public static void main(String[] args) throws Exception {
    CtClass net = ClassPool.getDefault().get(TARGET);
    net.getMethod("bind", "(Ljava/net/ProtocolFamily;Ljava/io/FileDescriptor;Ljava/net/InetAddress;I)V")
        .insertBefore("if ($3.isAnyLocalAddress()) $3 = java.net.InetAddress.getLoopbackAddress();");

    String entryPoint = Installer.class.getName();
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", entryPoint);
    manifest.getMainAttributes().putValue("Can-Redefine-Classes", "true");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(Path.of(args[0])), manifest)) {
      jar.putNextEntry(new JarEntry(PATCHED));
      jar.write(net.toBytecode());
      jar.putNextEntry(new JarEntry(entryPoint + ".class"));
      jar.write(Installer.resource(entryPoint + ".class"));
    }
  }

  /** The agent itself. */
  public static final class Installer {
    private Installer() {}

    /** Swaps in the patched class before the program's own code runs. */
    public static void premain(String options, Instrumentation jvm) throws Exception {
      jvm.redefineClasses(new ClassDefinition(Class.forName(TARGET), resource(PATCHED)));
    }

    static byte[] resource(String name) throws Exception {
      try (InputStream in = ClassLoader.getSystemResourceAsStream(name)) {
        return in.readAllBytes();
      }
    }
  }
}
