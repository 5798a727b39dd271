//! Says in a line what the store refused.
//!
//! Only an answer's code and message are kept: the rest of it can repeat a key or a session token.

use std::error::Error;
use std::io::{self, ErrorKind};

use object_store::client::HttpError;

pub(super) const NO_KEYS: &str = "no keys for S3 were found: set fs.s3a.access.key and fs.s3a.secret.key, \
                                  the AWS_* variables or an AWS profile, or give this machine a role";
const WRONG_REGION: &str = "the bucket is in another region: set fs.s3a.endpoint.region or AWS_REGION";

pub(super) fn convert(error: object_store::Error) -> io::Error {
    use object_store::Error::*;
    let kind = match error {
        NotFound { .. } => ErrorKind::NotFound,
        AlreadyExists { .. } | Precondition { .. } => ErrorKind::AlreadyExists,
        PermissionDenied { .. } | Unauthenticated { .. } => ErrorKind::PermissionDenied,
        InvalidPath { .. } => {
            return io::Error::new(
                ErrorKind::InvalidInput,
                format!("it holds a key that is no path: {error}"),
            );
        }
        _ => ErrorKind::Other,
    };
    let text = error.to_string();
    if text.contains("redirect without LOCATION") {
        return io::Error::new(ErrorKind::InvalidInput, WRONG_REGION);
    }
    explain(kind, &text, &causes(&error).last().map(ToString::to_string).unwrap_or_default())
}

/// Whether a connection broke where the library does not retry, as in the middle of an answer.
pub(super) fn is_unretried(error: &object_store::Error) -> bool {
    causes(error).any(|cause| cause.is::<HttpError>()) && !error.to_string().contains(" retries, ")
}

fn causes(error: &object_store::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &dyn Error), |cause| (*cause).source())
}

/// `answer` may hold S3's XML for an error. If it does not, the first line of `otherwise` is shown.
pub(super) fn explain(kind: ErrorKind, answer: &str, otherwise: &str) -> io::Error {
    let element = |name| Some(answer.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    let (code, message) = (element("Code").unwrap_or_default(), element("Message").unwrap_or_default());
    let (kind, text) = match code {
        "NoSuchBucket" => (ErrorKind::InvalidInput, "the bucket does not exist".to_owned()),
        "InvalidAccessKeyId" => {
            (ErrorKind::PermissionDenied, "the store does not know the access key".into())
        }
        "SignatureDoesNotMatch" => (ErrorKind::PermissionDenied, "the secret key is wrong".into()),
        "ExpiredToken" | "InvalidToken" => {
            (ErrorKind::PermissionDenied, "the session token is wrong or has expired".into())
        }
        "PermanentRedirect" | "AuthorizationHeaderMalformed" | "IllegalLocationConstraintException" => {
            (ErrorKind::InvalidInput, format!("{WRONG_REGION} ({message})"))
        }
        "NoSuchUpload" => (ErrorKind::NotFound, "its upload was aborted".into()),
        _ if kind == ErrorKind::NotFound => (kind, "No such file or directory".into()),
        "" => (
            kind,
            format!("cannot talk to S3: {:.200}", otherwise.split(['\n', '<']).next().unwrap_or_default()),
        ),
        _ => (kind, format!("S3 answered {code}: {message}")),
    };
    io::Error::new(kind, text)
}
