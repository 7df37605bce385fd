import java.nio.charset.StandardCharsets;
import org.rocksdb.RocksDB;

/**
 * Takes the bookie of a standalone Pulsar that was killed off the list in its metadata folder.
 *
 * <p>Pulsar would do so itself, just as the bookie registers again. The bookie may then take the news for the loss of
 * its new entry, and delete and rewrite that, which is news again. That never ends, and meanwhile every so often a
 * topic fails to open, with "Not enough non-faulty bookies available".
 */
public class Unregister {
  public static void main(String[] args) throws Exception {
    RocksDB.loadLibrary();
    try (RocksDB metadata = RocksDB.open(args[0])) {
      // The keys end in HOST:PORT, and ';' follows ':'.
      metadata.deleteRange(key("127.0.0.1:"), key("127.0.0.1;"));
    }
  }

  private static byte[] key(String bookie) {
    return ("/ledgers/available/" + bookie).getBytes(StandardCharsets.UTF_8);
  }
}
