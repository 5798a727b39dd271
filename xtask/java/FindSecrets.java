import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;
import org.apache.kerby.kerberos.kerb.keytab.Keytab;

/** FindSecrets FOLDER (TOKEN_FILE | KEYTAB)...: names the secrets in those, and each file that holds one. */
public final class FindSecrets {
  private static final Map<String, String> FORMS = new HashMap<>();

  private FindSecrets() {}

  public static void main(String[] args) throws Exception {
    for (int i = 1; i < args.length; i++) {
      File file = new File(args[i]);
      if (args[i].endsWith(".keytab")) {
        Keytab keytab = Keytab.loadKeytab(file);
        keytab.getPrincipals().forEach(principal -> keytab.getKeytabEntries(principal)
            .forEach(entry -> add(principal.getName(), entry.getKey().getKeyData())));
        continue;
      }
      for (Token<?> token : Credentials.readTokenStorageFile(file, new Configuration()).getAllTokens()) {
        add(token.getKind().toString(), token.getPassword());
        FORMS.put(token.encodeToUrlString(), token.getKind().toString());
      }
    }
    FORMS.values().stream().distinct().forEach(System.out::println);
    try (Stream<Path> files = Files.walk(Path.of(args[0]))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        String text = Files.readString(file, StandardCharsets.ISO_8859_1);
        FORMS.forEach((form, name) -> {
          if (text.contains(form)) {
            System.out.println(name + " found in " + file);
          }
        });
      }
    }
  }

  private static void add(String name, byte[] secret) {
    FORMS.put(new String(secret, StandardCharsets.ISO_8859_1), name);
    FORMS.put(HexFormat.of().formatHex(secret), name);
    FORMS.put(Base64.getEncoder().withoutPadding().encodeToString(secret), name);
  }
}
