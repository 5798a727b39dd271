//! A Kerberos realm and a TLS certificate of the cluster's own, all in its `data/keys` folder.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Cluster;
use super::daemon::Daemon;
use super::shape::Port;
use crate::hadoop::Hadoop;
use crate::shell;

pub(super) const REALM: &str = "MR.TEST";
/// The daemons' principal, and so HDFS's superuser.
pub(super) const SERVICE: &str = "hadoop";
/// It guards nothing: the keys last as long as the cluster, in a folder that only its users can enter.
pub(super) const STORE_PASSWORD: &str = "throwaway";

pub(super) fn key(cluster: &Cluster, name: &str) -> PathBuf {
    cluster.home.join("data/keys").join(name)
}

pub(super) fn create(cluster: &Cluster) -> Result<()> {
    let (folder, hosts) = (key(cluster, ""), cluster.shape.host_names());
    let listen = if cluster.shape.has_hosts() { "0.0.0.0" } else { "127.0.0.1" };
    let (keys, port) = (folder.display(), cluster.port(Daemon::Kdc, Port::Main));
    let profile = format!(
        "[libdefaults]\ndefault_realm = {REALM}\nudp_preference_limit = 1\nrdns = false\n\
         dns_canonicalize_hostname = false\ndns_lookup_kdc = false\ndns_lookup_realm = false\nqualify_shortname = \"\"\n\
         [realms]\n{REALM} = {{\nkdc = {}\nkdc_listen = {listen}:{port}\nkdc_tcp_listen = {listen}:{port}\n\
         database_name = {keys}principals\nkey_stash_file = {keys}stash\n}}\n[logging]\nkdc = STDERR\n",
        cluster.address(Daemon::Kdc, Port::Main)
    );
    shell::write(&key(cluster, "krb5.conf"), profile)?;
    let run = |program: &str, words: &str| {
        let mut command = Command::new(program);
        command.env("PATH", shell::path_with("/usr/sbin".as_ref())).envs(cluster.environment());
        shell::run(command.args(words.split(' ')).current_dir(&folder).stdout(Stdio::null()))
    };
    run("chmod", "700 .")?;
    run("kdb5_util", &format!("create -s -P {STORE_PASSWORD}"))
        .context("--secure needs the packages krb5-kdc, krb5-admin-server and krb5-user")?;
    let services =
        hosts.iter().flat_map(|host| [SERVICE, "HTTP"].map(|it| (format!("{it}/{host}"), "daemons")));
    for (principal, keytab) in services.chain([(cluster.user.clone(), "user")]) {
        run("kadmin.local", &format!("addprinc -randkey {principal}"))?;
        run("kadmin.local", &format!("ktadd -k {keytab}.keytab {principal}"))?;
    }
    let store = format!("-J-XX:TieredStopAtLevel=1 -keystore tls.p12 -storepass {STORE_PASSWORD} -alias tls");
    let names = hosts.iter().map(|host| format!("dns:{host}")).collect::<Vec<_>>().join(",");
    run("keytool", &format!("-genkeypair {store} -keyalg EC -dname CN={} -ext san={names}", hosts[0]))?;
    run("keytool", &format!("-exportcert {store} -rfc -file tls.pem"))?;
    shell::run(
        Hadoop::get()?
            .java("WithoutNativeIo")
            .args([cluster.home.join("lib/*"), cluster.home.join("patched")]),
    )
}

/// Gets new tickets for the user and for the superuser. They last a day.
pub(super) fn log_in(cluster: &Cluster) -> Result<()> {
    let superuser = format!("{SERVICE}/{}", cluster.shape.host_of(Daemon::Kdc));
    for (name, principal) in [("user", &cluster.user), ("daemons", &superuser)] {
        let [keytab, ticket] = ["keytab", "ticket"].map(|kind| key(cluster, &format!("{name}.{kind}")));
        let kinit =
            cluster.command("kinit").arg("-kt").arg(keytab).arg("-c").arg(ticket).arg(principal).output()?;
        ensure!(kinit.status.success(), "{}", String::from_utf8_lossy(&kinit.stderr).trim());
    }
    Ok(())
}
