import javassist.CannotCompileException;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.expr.ExprEditor;
import javassist.expr.MethodCall;

/**
 * Lets a cluster with Kerberos run without libhadoop, which Maven does not have.
 *
 * <p>Hadoop wants that library to check who owns a map's output or a log before it serves the file.
 * Here all containers have one user, so the class that checks is told that security is off.
 */
public final class WithoutNativeIo {
  private WithoutNativeIo() {}

  /** Takes the class from the class path entry in the first argument, and writes it below the second. */
  public static void main(String[] args) throws Exception {
    ClassPool pool = ClassPool.getDefault();
    pool.insertClassPath(args[0]);
    CtClass files = pool.get("org.apache.hadoop.io.SecureIOUtils");
    files.instrument(new ExprEditor() {
      @Override
      public void edit(MethodCall call) throws CannotCompileException {
        if (call.getMethodName().equals("isSecurityEnabled")) {
          call.replace("$_ = false;");
        }
      }
    });
    files.writeFile(args[1]);
  }
}
