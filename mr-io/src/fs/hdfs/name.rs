//! Which NameNodes an authority means.

use std::collections::HashMap;
use std::net::ToSocketAddrs;

use crate::fs::Path;
use crate::rpc::Endpoint;

const DEFAULT_PORT: u16 = 8020;

#[derive(Debug, PartialEq)]
pub(super) enum Name {
    /// A name service with standbys. As in Hadoop, a port after it is ignored.
    Service(String),
    /// One NameNode's `host:port`.
    Address(String),
}

impl Name {
    pub(super) fn of(authority: &str, settings: &HashMap<String, String>) -> Self {
        let host = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map(|it| it.0);
        let service = host.unwrap_or(authority);
        if settings.contains_key(&format!("dfs.ha.namenodes.{service}")) {
            return Self::Service(service.into());
        }
        Self::Address(match settings.get(&format!("dfs.namenode.rpc-address.{service}")) {
            Some(address) if host.is_none() => address.clone(),
            _ if host.is_none() => format!("{}:{DEFAULT_PORT}", authority.to_ascii_lowercase()),
            _ => authority.to_ascii_lowercase(),
        })
    }

    pub(super) fn url(&self) -> String {
        let (Self::Service(authority) | Self::Address(authority)) = self;
        format!("hdfs://{authority}/")
    }

    /// One spelling for all of its names, so that equal paths compare equal: that of `fs.defaultFS` if it is one.
    pub(super) fn root(&self, settings: &HashMap<String, String>) -> Path {
        let default = settings.get("fs.defaultFS").or(settings.get("fs.default.name")).map(Path::new);
        let is_same = |path: &Path| {
            path.scheme() == Some("hdfs")
                && path.authority().is_some_and(|it| Self::of(it, settings) == *self)
        };
        default.filter(is_same).unwrap_or_else(|| Path::new(self.url())).join("/")
    }

    pub(super) fn endpoint(&self, settings: &HashMap<String, String>) -> Endpoint {
        let (addresses, token_service) = match self {
            Self::Address(address) => (vec![address.clone()], address.clone()),
            Self::Service(service) => {
                let get = |prefix: &str, suffix: &str| settings.get(&format!("{prefix}.{service}{suffix}"));
                let ids = get("dfs.ha.namenodes", "").into_iter().flat_map(|ids| ids.split(','));
                let named = ids.filter_map(|id| get("dfs.namenode.rpc-address", &format!(".{id}")));
                let addresses = match get("dfs.client.failover.resolve-needed", "") {
                    Some(flag) if flag.eq_ignore_ascii_case("true") => {
                        named.flat_map(|it| it.to_socket_addrs()).flatten().map(|it| it.to_string()).collect()
                    }
                    _ => named.cloned().collect(),
                };
                (addresses, format!("ha-hdfs:{service}"))
            }
        };
        Endpoint {
            protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol",
            addresses,
            principal_key: "dfs.namenode.kerberos.principal",
            delegation: ("HDFS_DELEGATION_TOKEN", token_service),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(pairs: &[(&str, &str)]) -> HashMap<String, String> {
        crate::rpc::tidy(&pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect())
    }

    #[test]
    fn a_name_service_keeps_every_name_node_and_ignores_a_port() {
        let settings = settings(&[
            ("dfs.ha.namenodes.pair", " nn1, nn2\n"),
            ("dfs.namenode.rpc-address.pair.nn1", "a:1"),
            ("dfs.namenode.rpc-address.pair.nn2", " b:2 "),
            ("hadoop.security.authentication", "SIMPLE"),
        ]);
        assert_eq!(settings["hadoop.security.authentication"], "simple");
        for authority in ["pair", "pair:8020"] {
            let name = Name::of(authority, &settings);
            assert_eq!(name.url(), "hdfs://pair/");
            assert_eq!(name.endpoint(&settings).addresses, ["a:1", "b:2"]);
        }
    }

    #[test]
    fn one_file_system_has_one_root() {
        for (default, root) in [
            ("hdfs://nn", "hdfs://nn/"),
            ("hdfs://nn:8020/", "hdfs://nn:8020/"),
            ("file:///", "hdfs://nn:8020/"),
        ] {
            let settings = settings(&[("fs.defaultFS", default)]);
            for authority in ["nn", "NN", "nn:8020"] {
                assert_eq!(Name::of(authority, &settings).root(&settings), Path::new(root));
            }
            assert_eq!(Name::of("nn:9000", &settings).root(&settings), Path::new("hdfs://nn:9000/"));
        }
    }
}
