import java.io.File;
import java.net.InetSocketAddress;
import org.apache.bookkeeper.conf.ServerConfiguration;
import org.apache.pulsar.PulsarClusterMetadataSetup;
import org.apache.pulsar.metadata.bookkeeper.BKCluster;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** ZooKeeper and a bookie in one JVM. Pulsar's own way to run them together listens on every interface. */
public class Storage {
    /** Takes the ports of ZooKeeper and of the bookie, and then the addresses by which clients know the cluster. */
    public static void main(String[] args) throws Exception {
        var data = new File("zookeeper");
        var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0]));
        ServerCnxnFactory.createFactory(address, 100).startup(new ZooKeeperServer(data, data, 2000));
        var store = "zk:127.0.0.1:" + args[0];

        var settings = new ServerConfiguration();
        settings.loadConf(new File("settings.conf").toURI().toURL());
        BKCluster.builder().baseServerConfiguration(settings).metadataServiceUri(store)
            .bkPort(Integer.parseInt(args[1])).numBookies(1).dataDir("bookkeeper").clearOldData(false).build();

        PulsarClusterMetadataSetup.main(new String[] {
            "--cluster", "standalone", "--metadata-store", store, "--configuration-metadata-store", store,
            "--existing-bk-metadata-service-uri", "zk+hierarchical://127.0.0.1:" + args[0] + "/ledgers",
            "--broker-service-url-tls", args[2], "--web-service-url-tls", args[3], "--web-service-url", args[4],
        });
        new File("ready").createNewFile();
        Thread.currentThread().join();
    }
}
