//! How to reach a bucket: Hadoop's `fs.s3a.*` keys first, then what AWS's own tools use.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::{ClientOptions, RetryConfig};

use super::aws::Aws;
use crate::fs::invalid;

/// S3's limits on any part but the last.
const PART_BYTES: std::ops::RangeInclusive<u64> = 5 << 20..=5 << 30;

/// Has no `Debug`, as the builder holds the keys.
pub(super) struct Settings {
    pub(super) builder: AmazonS3Builder,
    pub(super) client: ClientOptions,
    pub(super) retry: RetryConfig,
    /// The address of the bucket itself.
    pub(super) url: String,
    pub(super) region: String,
    pub(super) is_anonymous: bool,
    pub(super) requester_pays: bool,
    pub(super) block_size: u64,
    pub(super) part_size: u64,
    pub(super) connections: usize,
    /// How long a commit may show no sign of life before another job undoes it.
    pub(super) lease: Duration,
}

struct Keys<'a> {
    bucket: &'a str,
    hadoop: &'a HashMap<String, String>,
}

impl Settings {
    pub(super) fn read(bucket: &str, hadoop: &HashMap<String, String>, aws: &Aws) -> io::Result<Self> {
        let keys = Keys { bucket, hadoop };
        let region = keys.get("endpoint.region").or(aws.region()).unwrap_or("us-east-1").to_owned();
        let url = keys.address(aws, &region)?;
        // A large part on a slow line takes long, so only silence times out.
        let client = ClientOptions::new()
            .with_allow_http(url.starts_with("http://"))
            .with_timeout_disabled()
            .with_read_timeout(Duration::from_secs(200));
        let max_retries = keys.number("retry.limit", 7)? as usize;
        let retry =
            RetryConfig { max_retries, retry_timeout: Duration::from_secs(300), ..Default::default() };
        let requester_pays = keys.flag("requester.pays.enabled")?.unwrap_or(false);
        let builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(&region)
            // In this style the library takes the endpoint for the bucket's whole address.
            .with_virtual_hosted_style_request(true)
            .with_endpoint(&url)
            .with_client_options(client.clone())
            .with_retry(retry.clone())
            .with_request_payer(requester_pays);
        log::debug!("s3://{bucket} is at {url} in {region}");
        let is_anonymous = keys.is_anonymous()?;
        let builder = match (is_anonymous, keys.get("access.key"), keys.get("secret.key")) {
            (true, ..) => builder.with_skip_signature(true),
            (_, Some(id), Some(secret)) => with_keys(builder, id, secret, keys.get("session.token")),
            (_, None, None) => aws.credentials(builder)?,
            _ => return Err(invalid("give both fs.s3a.access.key and fs.s3a.secret.key, or neither".into())),
        };
        let part_size = keys.number("multipart.size", 8 << 20)?;
        if !PART_BYTES.contains(&part_size) {
            return Err(keys.refuse("multipart.size", "a size from 5M to 5G"));
        }
        let open_files = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
        let connections = keys.number("connection.maximum", 128)?.min(open_files.unwrap_or(u64::MAX) / 4);
        Ok(Self {
            builder: keys.encryption(builder)?,
            client,
            retry,
            url,
            region,
            is_anonymous,
            requester_pays,
            block_size: keys.number("block.size", 32 << 20)?.max(1),
            part_size,
            connections: connections.clamp(1, 4096) as usize,
            lease: Duration::from_millis(keys.number("commit.lease.ms", 15_000)?.max(1)),
        })
    }
}

pub(super) fn with_keys(
    builder: AmazonS3Builder,
    id: &str,
    secret: &str,
    token: Option<&str>,
) -> AmazonS3Builder {
    let builder = builder.with_access_key_id(id).with_secret_access_key(secret);
    token.into_iter().fold(builder, AmazonS3Builder::with_token)
}

impl Keys<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.first(&[name])
    }

    /// The value of any of several names for one setting. Those of the bucket come first.
    fn first(&self, names: &[&str]) -> Option<&str> {
        let own = names.iter().map(|name| format!("fs.s3a.bucket.{}.{name}", self.bucket));
        let mut keys = own.chain(names.iter().map(|name| format!("fs.s3a.{name}")));
        keys.find_map(|key| self.hadoop.get(&key).map(|value| value.trim()).filter(|value| !value.is_empty()))
    }

    fn refuse(&self, name: &str, wanted: &str) -> io::Error {
        invalid(format!("fs.s3a.{name} is {:?}, not {wanted}", self.get(name).unwrap_or_default()))
    }

    fn flag(&self, name: &str) -> io::Result<Option<bool>> {
        let parse =
            |value: &str| value.to_ascii_lowercase().parse().map_err(|_| self.refuse(name, "true or false"));
        self.get(name).map(parse).transpose()
    }

    fn number(&self, name: &str, default: u64) -> io::Result<u64> {
        let Some(value) = self.get(name).map(str::to_ascii_lowercase) else { return Ok(default) };
        let scaled = [("k", 10), ("m", 20), ("g", 30), ("", 0)]
            .into_iter()
            .find_map(|(unit, shift)| value.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(1 << shift));
        scaled.ok_or_else(|| self.refuse(name, "a number such as 100 or 64M"))
    }

    /// The bucket's URL.
    fn address(&self, aws: &Aws, region: &str) -> io::Result<String> {
        let given = self.get("endpoint").or(aws.endpoint());
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let endpoint =
            given.map_or(format!("s3.{region}.{domain}"), |url| url.trim_end_matches('/').to_owned());
        let secure = self.flag("connection.ssl.enabled")?.unwrap_or(true);
        let (scheme, host) =
            endpoint.split_once("://").unwrap_or((if secure { "https" } else { "http" }, &endpoint));
        if !matches!(scheme, "http" | "https") || host.is_empty() || host.contains('@') {
            return Err(invalid("the S3 endpoint is not an address like https://host:port".into()));
        }
        // Other stores seldom have a name for each bucket, and no certificate covers a bucket with dots.
        let is_usual = host.ends_with(domain) && !self.bucket.contains('.');
        let is_virtual = self.flag("path.style.access")?.map_or(is_usual, |by_path| !by_path);
        Ok(match is_virtual {
            true => format!("{scheme}://{}.{host}", self.bucket),
            false => format!("{scheme}://{host}/{}", self.bucket),
        })
    }

    /// Refuses the providers that would have the job act as someone else.
    fn is_anonymous(&self) -> io::Result<bool> {
        let providers = self.get("aws.credentials.provider").unwrap_or_default();
        if providers.contains("AssumedRole") {
            return Err(self.refuse("aws.credentials.provider", "supported: give the role's temporary keys"));
        }
        Ok(providers.split(',').next().is_some_and(|first| first.contains("Anonymous")))
    }

    fn encryption(&self, builder: AmazonS3Builder) -> io::Result<AmazonS3Builder> {
        let algorithm = self.first(&["encryption.algorithm", "server-side-encryption-algorithm"]);
        let key = self.first(&["encryption.key", "server-side-encryption.key"]);
        let refuse = |what: &str| Err(invalid(format!("fs.s3a.encryption.{what}")));
        if self.get("encryption.context").is_some() {
            return refuse("context is not supported");
        }
        let option = |name: &str| name.parse::<AmazonS3ConfigKey>().map_err(io::Error::other);
        let method = option("server_side_encryption")?;
        match (algorithm, key) {
            (None, None) => Ok(builder),
            (Some("AES256"), None) => Ok(builder.with_config(method, "AES256")),
            (None | Some("AES256"), Some(_)) => refuse("key needs the algorithm SSE-KMS, DSSE-KMS or SSE-C"),
            (Some("SSE-KMS"), None) => Ok(builder.with_config(method, "aws:kms")),
            (Some("SSE-KMS"), Some(key)) => Ok(builder.with_sse_kms_encryption(key)),
            (Some("DSSE-KMS"), None) => Ok(builder.with_config(method, "aws:kms:dsse")),
            (Some("DSSE-KMS"), Some(key)) => Ok(builder.with_dsse_kms_encryption(key)),
            (Some("SSE-C"), Some(key)) => Ok(builder.with_ssec_encryption(key)),
            (Some("SSE-C"), None) => refuse("key must be set for SSE-C"),
            // The value is not shown, as it may be a key in the wrong place.
            (Some(_), _) => refuse(
                "algorithm must be AES256, SSE-KMS, DSSE-KMS or SSE-C; nothing is encrypted on the client",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> HashMap<String, String> {
        text.split_whitespace()
            .filter_map(|pair| pair.split_once('='))
            .map(|(k, v)| (k.into(), v.into()))
            .collect()
    }

    fn read(hadoop: &str, variables: &str) -> io::Result<Settings> {
        let home = tempfile::tempdir()?;
        std::fs::create_dir(home.path().join(".aws"))?;
        let config = "[default]\nregion = eu-north-1\n[profile lab]\nendpoint_url = http://lab:1\n\
                      s3 =\n  max_concurrent_requests = 4\n[profile sso]\nsso_session = work\n";
        std::fs::write(home.path().join(".aws/config"), config)?;
        let keys =
            "\u{feff}# mine\r\n[lab]\r\naws_access_key_id = LAB\r\naws_secret_access_key = a\\b/c=\r\n";
        std::fs::write(home.path().join(".aws/credentials"), keys)?;
        let aws = Aws::read(pairs(&format!("HOME={} {variables}", home.path().display())))?;
        Settings::read("logs", &pairs(hadoop), &aws)
    }

    #[test]
    fn the_buckets_keys_come_before_hadoops_then_variables_then_the_profile() {
        let variables = "AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=s AWS_ENDPOINT_URL=http://env:1/";
        let hadoop = "fs.s3a.access.key=ALL fs.s3a.secret.key=s fs.s3a.endpoint=all:1";
        let own =
            format!("{hadoop} fs.s3a.bucket.logs.access.key=OWN fs.s3a.bucket.logs.path.style.access=false");
        for (hadoop, variables, url, id) in [
            ("", "", "https://logs.s3.eu-north-1.amazonaws.com", None),
            ("", "AWS_REGION=us-west-2", "https://logs.s3.us-west-2.amazonaws.com", None),
            ("", "AWS_PROFILE=lab", "http://lab:1/logs", Some("LAB")),
            ("", &format!("AWS_PROFILE=lab {variables}"), "http://env:1/logs", Some("ENV")),
            (hadoop, variables, "https://all:1/logs", Some("ALL")),
            (&own, variables, "https://logs.all:1", Some("OWN")),
        ] {
            let settings = read(hadoop, variables).unwrap();
            let found = settings.builder.get_config_value(&AmazonS3ConfigKey::AccessKeyId);
            assert_eq!((&*settings.url, found.as_deref()), (url, id));
        }
        let secret = read("", "AWS_PROFILE=lab")
            .unwrap()
            .builder
            .get_config_value(&AmazonS3ConfigKey::SecretAccessKey);
        assert_eq!(secret.as_deref(), Some("a\\b/c="));
    }

    #[test]
    fn what_cannot_be_honoured_is_refused_without_showing_a_key() {
        for (hadoop, variables, cause) in [
            ("fs.s3a.encryption.algorithm=CSE-KMS fs.s3a.encryption.key=hush", "", "on the client"),
            ("fs.s3a.bucket.logs.server-side-encryption-algorithm=hush", "", "algorithm must be"),
            ("fs.s3a.encryption.key=hush", "", "needs the algorithm"),
            ("fs.s3a.encryption.algorithm=SSE-C", "", "key must be set"),
            ("fs.s3a.encryption.context=a=hush", "", "context"),
            ("fs.s3a.secret.key=hush", "", "give both"),
            ("fs.s3a.multipart.size=1M", "", "from 5M"),
            ("fs.s3a.endpoint=http://me:hush@host", "", "not an address"),
            ("", "AWS_PROFILE=none", "no AWS profile"),
            ("", "AWS_PROFILE=sso", "export-credentials"),
            ("", "AWS_EC2_METADATA_DISABLED=true", "no keys"),
        ] {
            let message = read(hadoop, variables).err().unwrap().to_string();
            assert!(message.contains(cause) && !message.contains("hush"), "{message}");
        }
    }
}
