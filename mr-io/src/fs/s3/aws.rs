//! The variables and profiles that AWS's own tools read.

use std::collections::HashMap;
use std::io::{self, ErrorKind};

use ini::{Ini, ParseOption};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};

use super::settings::with_keys;
use crate::fs::{invalid, named};

pub(super) struct Aws {
    variables: HashMap<String, String>,
    profile: HashMap<String, String>,
}

impl Aws {
    pub(super) fn from_env() -> io::Result<Self> {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self::read(variables.collect())
    }

    pub(super) fn read(variables: HashMap<String, String>) -> io::Result<Self> {
        let mut aws = Self { variables, profile: HashMap::new() };
        let name = aws.variable(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]).unwrap_or("default").to_owned();
        let mut is_known = name == "default";
        for (variable, file) in
            [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")]
        {
            let usual = aws.variable(&["HOME"]).map(|home| format!("{home}/.aws/{file}"));
            let Some(path) = aws.variable(&[variable]).map(str::to_owned).or(usual) else { continue };
            for (section, entries) in &read_ini(&path)? {
                if section
                    .is_some_and(|section| section.strip_prefix("profile ").unwrap_or(section).trim() == name)
                {
                    aws.profile
                        .extend(entries.iter().map(|(key, value)| (key.to_lowercase(), value.to_owned())));
                    is_known = true;
                }
            }
        }
        if is_known { Ok(aws) } else { Err(invalid(format!("there is no AWS profile {name:?}"))) }
    }

    pub(super) fn region(&self) -> Option<&str> {
        self.variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]).or(self.entry("region"))
    }

    pub(super) fn endpoint(&self) -> Option<&str> {
        self.variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]).or(self.entry("endpoint_url"))
    }

    /// Keys from the variables or the profile, or else the role of the pod, container or instance.
    pub(super) fn credentials(&self, mut builder: AmazonS3Builder) -> io::Result<AmazonS3Builder> {
        match (self.variable(&["AWS_ACCESS_KEY_ID"]), self.variable(&["AWS_SECRET_ACCESS_KEY"])) {
            (Some(id), Some(secret)) => {
                return Ok(with_keys(builder, id, secret, self.variable(&["AWS_SESSION_TOKEN"])));
            }
            (None, None) => {}
            _ => {
                return Err(invalid(
                    "give both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither".into(),
                ));
            }
        }
        // To pass over these would be to act as someone else.
        let indirect = ["role_arn", "sso_session", "sso_start_url", "credential_process", "login_session"];
        if let Some(key) = indirect.into_iter().find(|key| self.entry(key).is_some()) {
            return Err(invalid(format!(
                "the AWS profile uses {key}, which is not supported; first run \
                 eval \"$(aws configure export-credentials --format env)\""
            )));
        }
        if let Some((id, secret)) = self.entry("aws_access_key_id").zip(self.entry("aws_secret_access_key")) {
            return Ok(with_keys(builder, id, secret, self.entry("aws_session_token")));
        }

        use AmazonS3ConfigKey::*;
        if self.variable(&["AWS_CONTAINER_AUTHORIZATION_TOKEN"]).is_some() {
            return Err(invalid(
                "AWS_CONTAINER_AUTHORIZATION_TOKEN is not supported; use its _FILE form".into(),
            ));
        }
        // The library asks a container's full URI only if it has a token to send.
        builder = builder.with_config(ContainerAuthorizationTokenFile, "/dev/null");
        let sources = [
            ("AWS_WEB_IDENTITY_TOKEN_FILE", WebIdentityTokenFile),
            ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", ContainerCredentialsRelativeUri),
            ("AWS_CONTAINER_CREDENTIALS_FULL_URI", ContainerCredentialsFullUri),
        ];
        let details = [
            ("AWS_ROLE_ARN", RoleArn),
            ("AWS_ROLE_SESSION_NAME", RoleSessionName),
            ("AWS_ENDPOINT_URL_STS", StsEndpoint),
            ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", ContainerAuthorizationTokenFile),
            ("AWS_EC2_METADATA_SERVICE_ENDPOINT", MetadataEndpoint),
        ];
        let has_source = sources.iter().any(|(name, _)| self.variable(&[name]).is_some());
        let no_instance =
            self.variable(&["AWS_EC2_METADATA_DISABLED"]).is_some_and(|it| it.eq_ignore_ascii_case("true"));
        if no_instance && !has_source {
            return Err(invalid(super::error::NO_KEYS.into()));
        }
        for (name, key) in sources.into_iter().chain(details) {
            if let Some(value) = self.variable(&[name]) {
                builder = builder.with_config(
                    key,
                    if key == MetadataEndpoint { value.trim_end_matches('/') } else { value },
                );
            }
        }
        Ok(builder)
    }

    fn variable(&self, names: &[&str]) -> Option<&str> {
        names
            .iter()
            .find_map(|name| self.variables.get(*name).map(|value| value.trim()).filter(|it| !it.is_empty()))
    }

    fn entry(&self, key: &str) -> Option<&str> {
        self.profile.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }
}

fn read_ini(path: &str) -> io::Result<Ini> {
    let plain = ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
    match Ini::load_from_file_opt(path, plain) {
        Ok(ini) => Ok(ini),
        Err(ini::Error::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(Ini::new()),
        Err(ini::Error::Io(error)) => Err(named(path, error)),
        Err(ini::Error::Parse(error)) => Err(invalid(format!("{path}: cannot read line {}", error.line))),
    }
}
