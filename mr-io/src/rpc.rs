//! Blocking calls to Hadoop's servers, with the same login as the HDFS client. Needs the crate feature `hdfs`.

mod runtime;

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use hadoop_native::HadoopError;
use hadoop_native::config::Configuration;
use hadoop_native::rpc::{RpcConnection, RpcConnectionSettings};
use hadoop_native::security::KerberosServerPrincipal;
pub use hadoop_native::security::user::Token;
use parking_lot::Mutex;
use prost::Message;

pub(crate) use self::runtime::RUNTIME;

/// Where the clients look for site files, to find none: they would read them less well than their caller has.
pub(crate) const NO_SITE_FILES: &str = "/dev/null";

/// A server, or a group of them of which one is active.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Endpoint {
    /// The name of the protocol's Java interface.
    pub protocol: &'static str,
    /// Each server's `host:port`.
    pub addresses: Vec<String>,
    /// The setting that names their Kerberos principal.
    pub principal_key: &'static str,
    /// The kind and the service of the delegation token, if one in `HADOOP_TOKEN_FILE_LOCATION` may be used.
    pub delegation: (&'static str, String),
}

/// A connection that is made when it is needed, and again after it breaks.
pub struct Service {
    endpoint: Endpoint,
    conf: Configuration,
    token: Option<Token>,
    connection: Mutex<Option<(usize, Arc<RpcConnection<()>>)>>,
}

impl Service {
    /// Takes Hadoop's settings, with variables already expanded. A `token` is used in place of any other login.
    pub fn new(
        endpoint: Endpoint,
        settings: &HashMap<String, String>,
        token: Option<Token>,
    ) -> io::Result<Self> {
        let conf = Configuration::new(Some(NO_SITE_FILES.into()), Some(tidy(settings))).map_err(convert)?;
        Ok(Self { endpoint, conf, token, connection: Mutex::default() })
    }

    /// Whom it talks to.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Asks each server once, until one answers. The request must be safe to repeat.
    pub fn call<R: Message + Default>(&self, method: &str, request: &impl Message) -> io::Result<R> {
        let request = request.encode_length_delimited_to_vec();
        let mut failure = io::Error::other("the settings name no server");
        // First the one that answered last. It may have closed an idle connection, so it gets a new one too.
        let open = self.connection.lock().take().map(|(index, connection)| (index, Some(connection)));
        for (index, connection) in
            open.into_iter().chain((0..self.endpoint.addresses.len()).map(|n| (n, None)))
        {
            let reply = RUNTIME.block_on(async {
                let connection = match connection {
                    Some(connection) => connection,
                    None => Arc::new(self.connect(&self.endpoint.addresses[index]).await?),
                };
                *self.connection.lock() = Some((index, Arc::clone(&connection)));
                connection.call(method, &request).await.map_err(|error| error.into_error())
            });
            match reply {
                Ok(reply) => return R::decode_length_delimited(reply).map_err(io::Error::other),
                Err(HadoopError::RPCError(class, message)) if !class.ends_with("StandbyException") => {
                    return Err(remote(&class, &message));
                }
                // A refused login says more than a standby's silence.
                Err(_) if failure.kind() == ErrorKind::PermissionDenied => {}
                Err(error) => failure = convert(error),
            }
        }
        Err(failure)
    }

    async fn connect(&self, address: &str) -> Result<RpcConnection<()>, HadoopError> {
        let Endpoint { protocol, principal_key, delegation: (token_kind, token_service), .. } =
            &self.endpoint;
        let principal = match self.conf.get(principal_key) {
            Some(name) => KerberosServerPrincipal::Configured(name.into()),
            None => {
                let pattern = self.conf.get(&format!("{principal_key}.pattern"));
                KerberosServerPrincipal::Pattern(pattern.unwrap_or("*").into())
            }
        };
        let settings = RpcConnectionSettings {
            protocol,
            token_kind,
            token_service,
            token_service_aliases: &[self.conf.token_service(address), address.to_owned()],
            token: self.token.clone(),
            server_principal: Some(principal),
            effective_user: None,
            auth: None,
        };
        RpcConnection::connect(address, settings, None, &self.conf, RUNTIME.handle()).await
    }
}

impl std::fmt::Debug for Service {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The settings and the token are secret.
        f.debug_struct("Service").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

/// The settings as Hadoop understands them, for clients that take each value literally.
pub(crate) fn tidy(settings: &HashMap<String, String>) -> HashMap<String, String> {
    let tidy = |(key, value): (&String, &String)| {
        let value = match key.as_str() {
            "hadoop.security.authentication" => value.trim().to_ascii_lowercase(),
            _ if key.starts_with("dfs.ha.namenodes.") => value.split_whitespace().collect(),
            _ => value.trim().to_owned(),
        };
        (!value.is_empty()).then(|| (key.clone(), value))
    };
    settings.iter().filter_map(tidy).collect()
}

fn convert(error: HadoopError) -> io::Error {
    match error {
        HadoopError::IOError(error) => unreachable_server(error),
        HadoopError::RPCError(class, message) | HadoopError::FatalRPCError(class, message) => {
            remote(&class, &message)
        }
        HadoopError::GSSAPIError(_, _, cause) => no_login(&cause),
        HadoopError::NoSASLMechanism => no_login("no credentials that the server accepts"),
        error => io::Error::other(error.to_string()),
    }
}

/// A network's failure must not pass for a missing file, or for damage that no retry can mend.
pub(crate) fn unreachable_server(error: io::Error) -> io::Error {
    use ErrorKind::{InvalidData, InvalidInput, NotFound, Other, UnexpectedEof};
    match error.kind() {
        InvalidData | InvalidInput | NotFound | UnexpectedEof => io::Error::new(Other, error.to_string()),
        _ => error,
    }
}

pub(crate) fn no_login(cause: &str) -> io::Error {
    let message =
        format!("the Kerberos ticket is missing or has expired; get one with kinit ({})", cause.trim());
    io::Error::new(ErrorKind::PermissionDenied, message)
}

/// A server's exception, by its kind and first line; the rest is a stack trace.
pub(crate) fn remote(class: &str, message: &str) -> io::Error {
    let kind = match class.rsplit('.').next().unwrap_or_default() {
        "FileNotFoundException" | "ApplicationNotFoundException" => ErrorKind::NotFound,
        "AccessControlException" | "AuthorizationException" => ErrorKind::PermissionDenied,
        "ParentNotDirectoryException" => ErrorKind::NotADirectory,
        "PathIsNotEmptyDirectoryException" => ErrorKind::DirectoryNotEmpty,
        "InvalidPathException" => ErrorKind::InvalidFilename,
        quota if quota.ends_with("QuotaExceededException") => ErrorKind::QuotaExceeded,
        _ => ErrorKind::Other,
    };
    io::Error::new(kind, message.lines().next().unwrap_or(class))
}
