//! The cluster's `*-site.xml` files, sized for a machine with two cores.

use super::Cluster;
use super::daemon::Daemon;
use super::processes::MARK;
use super::security::{REALM, SERVICE, STORE_PASSWORD};
use super::shape::Port;

const NODE_MEMORY_MB: u32 = 3072;

/// Each file's path below `conf`, and its text.
pub(super) fn files(home: &str, cluster: &Cluster) -> Vec<(String, String)> {
    let mut common = [
        ("core", core(home, cluster)),
        ("hdfs", hdfs(home, cluster)),
        ("yarn", yarn(home, cluster)),
        ("mapred", mapred(home, cluster)),
    ];
    let mut files = vec![("capacity-scheduler.xml".into(), xml(SCHEDULER))];
    if cluster.shape.secure {
        common
            .iter_mut()
            .zip(security(home))
            .for_each(|((_, settings), more)| *settings += &format!("\n{more}"));
        files.extend(["server", "client"].map(|side| (format!("ssl-{side}.xml"), xml(&tls(home, side)))));
    }
    files.extend(common.iter().map(|(name, settings)| (format!("{name}-site.xml"), xml(settings))));
    for daemon in cluster.shape.daemons() {
        let (file, own) = own(home, cluster, daemon);
        for (name, settings) in common.iter().filter(|(name, _)| *name == file) {
            files.push((format!("{daemon}/{name}-site.xml"), xml(&format!("{settings}\n{own}"))));
        }
    }
    files
}

/// Turns `key=value` lines, with `#` comments, into Hadoop's XML. No value here needs escaping.
fn xml(settings: &str) -> String {
    let pairs = settings.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let properties: String = pairs
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| format!("  <property><name>{key}</name><value>{value}</value></property>\n"))
        .collect();
    format!("<?xml version=\"1.0\"?>\n<configuration>\n{properties}</configuration>\n")
}

fn core(home: &str, cluster: &Cluster) -> String {
    format!(
        "fs.defaultFS={}
        hadoop.tmp.dir={home}/data/disk
        # A server on this machine that refuses a connection is dead.
        ipc.client.connect.max.retries=3
        ipc.client.connect.max.retries.on.timeouts=1
        ipc.client.connect.retry.interval=300",
        cluster.default_fs()
    )
}

fn hdfs(home: &str, cluster: &Cluster) -> String {
    let mut settings = format!(
        "dfs.replication={}
        dfs.namenode.safemode.extension=0
        dfs.client.block.write.locateFollowingBlock.initial.delay.ms=50
        dfs.client.block.write.locateFollowingBlock.retries=10
        # There is no spare DataNode to take a dead one's place in a pipeline.
        dfs.client.block.write.replace-datanode-on-failure.best-effort=true\n",
        cluster.shape.hosts.min(3)
    );
    for number in 0..cluster.shape.masters() {
        let suffix = if cluster.shape.ha { format!(".pair.nn{number}") } else { String::new() };
        for (name, port) in [("rpc", Port::Main), ("http", Port::Web), ("https", Port::Web)] {
            let address = cluster.address(Daemon::NameNode(number), port);
            settings += &format!("dfs.namenode.{name}-address{suffix}={address}\n");
        }
    }
    if cluster.shape.ha {
        settings += &format!(
            "dfs.nameservices=pair
            dfs.ha.namenodes.pair=nn0, nn1
            dfs.namenode.shared.edits.dir=file://{home}/data/disk/edits
            dfs.client.failover.proxy.provider.pair=\
            org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        );
    }
    settings
}

fn yarn(home: &str, cluster: &Cluster) -> String {
    let mut settings = format!(
        "yarn.resourcemanager.recovery.enabled=true
        yarn.resourcemanager.fs.state-store.uri=file://{home}/data/disk/applications
        yarn.resourcemanager.client.thread-count=4
        yarn.resourcemanager.scheduler.client.thread-count=4
        yarn.resourcemanager.resource-tracker.client.thread-count=4
        yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=250
        yarn.resourcemanager.connect.retry-interval.ms=1000
        yarn.client.nodemanager-connect.max-wait-ms=5000
        yarn.client.nodemanager-connect.retry-interval-ms=1000
        yarn.nm.liveness-monitor.expiry-interval-ms=20000
        # Blacklists name hosts, and nodes may share one.
        yarn.resourcemanager.am-scheduling.node-blacklisting-enabled=false
        yarn.scheduler.minimum-allocation-mb=128
        yarn.scheduler.maximum-allocation-mb={NODE_MEMORY_MB}
        yarn.application.classpath={home}/conf,{home}/patched,{home}/lib/*
        yarn.log-aggregation-enable=true
        yarn.log.server.url={}/jobhistory/logs\n",
        cluster.url(Daemon::HistoryServer)
    );
    if cluster.shape.ha {
        settings += "yarn.resourcemanager.ha.enabled=true
            # An application master does not trim this list.
            yarn.resourcemanager.ha.rm-ids=rm0,rm1
            yarn.resourcemanager.ha.automatic-failover.enabled=false
            yarn.resourcemanager.cluster-id=pair\n";
    }
    for number in 0..cluster.shape.masters() {
        let suffix = if cluster.shape.ha { format!(".rm{number}") } else { String::new() };
        let (daemon, web) = (Daemon::ResourceManager(number), Port::Web);
        settings += &format!("yarn.resourcemanager.hostname{suffix}={}\n", cluster.shape.host_of(daemon));
        let clients = [("", Port::Main), ("admin.", Port::Admin), ("webapp.", web), ("webapp.https.", web)];
        let workers = [("scheduler.", Port::Scheduler), ("resource-tracker.", Port::Tracker)];
        for (name, port) in clients.into_iter().chain(workers) {
            settings +=
                &format!("yarn.resourcemanager.{name}address{suffix}={}\n", cluster.address(daemon, port));
        }
    }
    settings
}

/// What one daemon adds to a common file, and that file's name.
fn own(home: &str, cluster: &Cluster, daemon: Daemon) -> (&'static str, String) {
    let (host, disk) = (cluster.shape.host_of(daemon), format!("{home}/data/disk/{daemon}"));
    let [main, web] = [Port::Main, Port::Web].map(|port| cluster.address(daemon, port));
    let number = |key: &str, id: String| if cluster.shape.ha { format!("{key}={id}") } else { String::new() };
    match daemon {
        Daemon::NameNode(n) => (
            "hdfs",
            format!(
                "dfs.namenode.name.dir=file://{disk}\n{}",
                number("dfs.ha.namenode.id", format!("nn{n}"))
            ),
        ),
        Daemon::ResourceManager(n) => ("yarn", number("yarn.resourcemanager.ha.id", format!("rm{n}"))),
        Daemon::DataNode(_) => (
            "hdfs",
            format!(
                "# The NodeManager's host name, so that tasks count as data-local.
                dfs.datanode.hostname={host}
                dfs.datanode.address={main}
                dfs.datanode.http.address={web}
                dfs.datanode.https.address={web}
                dfs.datanode.ipc.address={host}:0"
            ),
        ),
        Daemon::NodeManager(_) => (
            "yarn",
            format!(
                "yarn.nodemanager.hostname={host}
                yarn.nodemanager.address={main}
                yarn.nodemanager.webapp.address={web}
                yarn.nodemanager.webapp.https.address={web}
                yarn.nodemanager.localizer.address={host}:0
                yarn.nodemanager.local-dirs={disk}
                yarn.nodemanager.log-dirs={home}/logs/{daemon}
                yarn.nodemanager.aux-services=mapreduce_shuffle
                yarn.nodemanager.env-whitelist=JAVA_HOME,HADOOP_HOME,HADOOP_CONF_DIR,PATH,LANG,{MARK}
                yarn.nodemanager.resource.memory-mb={NODE_MEMORY_MB}
                yarn.nodemanager.resource.cpu-vcores=4
                yarn.nodemanager.container-manager.thread-count=4
                yarn.nodemanager.vmem-check-enabled=false
                yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage=99"
            ),
        ),
        Daemon::Kdc | Daemon::HistoryServer => ("", String::new()),
    }
}

fn mapred(home: &str, cluster: &Cluster) -> String {
    let [main, web, admin] =
        [Port::Main, Port::Web, Port::Admin].map(|it| cluster.address(Daemon::HistoryServer, it));
    format!(
        "mapreduce.framework.name=yarn
        mapreduce.application.classpath={home}/lib/*
        mapreduce.jobhistory.address={main}
        mapreduce.jobhistory.webapp.address={web}
        mapreduce.jobhistory.webapp.https.address={web}
        mapreduce.jobhistory.admin.address={admin}
        mapreduce.jobhistory.intermediate-done-dir=/history-new
        mapreduce.jobhistory.done-dir=/history
        mapreduce.shuffle.port=0
        mapreduce.client.completion.pollinterval=250
        mapreduce.client.progressmonitor.pollinterval=250
        mapreduce.job.reduce.slowstart.completedmaps=1.0
        mapreduce.reduce.shuffle.connect.timeout=10000
        yarn.app.mapreduce.am.resource.mb=768
        yarn.app.mapreduce.am.command-opts=-Xmx400m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
        yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=200
        yarn.app.mapreduce.am.job.node-blacklisting.enable=false"
    )
}

/// What a secure cluster adds to the core, HDFS, YARN and MapReduce files.
fn security(home: &str) -> [String; 4] {
    let keytab = format!("{home}/data/keys/daemons.keytab");
    let login =
        |principal: &str, file: &str| format!("{principal}={SERVICE}/_HOST@{REALM}\n{file}={keytab}\n");
    [
        format!(
            "hadoop.security.authentication=kerberos
            hadoop.security.authorization=true
            hadoop.rpc.protection=privacy
            hadoop.user.group.static.mapping.overrides={SERVICE}={SERVICE}
            hadoop.http.filter.initializers=org.apache.hadoop.security.AuthenticationFilterInitializer
            hadoop.http.authentication.type=kerberos
            hadoop.http.authentication.kerberos.principal=HTTP/_HOST@{REALM}
            hadoop.http.authentication.kerberos.keytab={keytab}"
        ),
        login("dfs.namenode.kerberos.principal", "dfs.namenode.keytab.file")
            + &login("dfs.datanode.kerberos.principal", "dfs.datanode.keytab.file")
            + &format!(
                "dfs.web.authentication.kerberos.principal=HTTP/_HOST@{REALM}
                dfs.web.authentication.kerberos.keytab={keytab}
                dfs.block.access.token.enable=true
                dfs.data.transfer.protection=privacy
                dfs.http.policy=HTTPS_ONLY"
            ),
        login("yarn.resourcemanager.principal", "yarn.resourcemanager.keytab")
            + &login("yarn.nodemanager.principal", "yarn.nodemanager.keytab")
            + "yarn.http.policy=HTTPS_ONLY\nyarn.acl.enable=true\nyarn.admin.acl="
            + SERVICE,
        login("mapreduce.jobhistory.principal", "mapreduce.jobhistory.keytab")
            + "mapreduce.jobhistory.http.policy=HTTPS_ONLY",
    ]
}

fn tls(home: &str, side: &str) -> String {
    let store = |kind| {
        let key = format!("ssl.{side}.{kind}");
        format!(
            "{key}.location={home}/data/keys/tls.p12\n{key}.password={STORE_PASSWORD}\n{key}.type=pkcs12\n"
        )
    };
    store("keystore") + &store("truststore")
}

const SCHEDULER: &str = "yarn.scheduler.capacity.root.queues=default
    yarn.scheduler.capacity.root.default.capacity=100
    yarn.scheduler.capacity.maximum-am-resource-percent=0.5
    # One container per heartbeat spreads even a small job over all nodes.
    yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled=false";
